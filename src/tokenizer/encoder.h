#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "base/memory.h"
#include "tokenizer/miss_queue.h"
#include "tokenizer/pipeline.h"
#include "tokenizer/scanner.h"
#include "tokenizer/word_cache.h"

namespace feedmill {

/// One thread's means of turning texts into ids: a word cache in front of a pipeline. `Id` is
/// int32_t, or uint16_t where the pipeline's ids fit.
///
/// Short texts are gathered and scanned as one, so that they go as fast as long ones. Nothing that
/// is added needs to outlive its call.
template <class Id>
class Encoder {
 public:
  explicit Encoder(const Pipeline& pipeline) : pipeline_(pipeline), misses_(pipeline, cache_) {}

  /// Empties `output`, which takes all that is added and is complete after flush().
  void start(EncodedDocuments<Id>& output);
  /// `text` is padded and valid UTF-8.
  void add_text(std::string_view text);
  void add_token(TokenId id);
  void end_document();
  void flush();

 private:
  using Cache = WordCache<Id>;

  // What a separator among the gathered texts stands for.
  struct Marker {
    std::optional<TokenId> token;
    bool ends_document = false;
  };
  // A span whose bucket is being fetched.
  struct Probe {
    WordKey key;
    const Cache::Bucket* bucket;
  };

  void add_normalized(std::string_view text);
  void add_word(std::string_view word);
  void add_marker(Marker marker);
  void encode_gathered();
  void encode_spans(std::string_view text);
  Id* settle(WordKey key, std::string_view span, Id* out);
  Id* write(const Marker& marker, Id* out);
  void end_round(const Id* out);

  const Pipeline& pipeline_;
  Cache cache_;
  MissQueue<Id> misses_;
  EncodedDocuments<Id>* output_ = nullptr;
  TextBuffer normalized_;
  TextBuffer padded_;
  TextBuffer gathered_;
  std::vector<Marker> markers_;
  size_t next_marker_ = 0;
  uint32_t cuts_[SpanScanner::kMaxCuts + 1]{};
  Probe probes_[SpanScanner::kMaxCuts]{};
};

/// Appends the ids of one padded, valid UTF-8 text, which is shared among all cores if it is long.
template <class Id>
void encode_in_parallel(const Pipeline& pipeline, std::string_view text, Buffer<Id>& ids);

}  // namespace feedmill
