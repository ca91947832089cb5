#pragma once

#include <string_view>

#include "base/memory.h"
#include "tokenizer/miss_queue.h"
#include "tokenizer/pipeline.h"
#include "tokenizer/scanner.h"
#include "tokenizer/word_cache.h"

namespace feedmill {

/// One thread's means of turning texts into ids: a word cache in front of a pipeline. `Id` is
/// int32_t, or uint16_t where the pipeline's ids fit.
///
/// What is added waits in queues until there is enough to work on in tight loops, so short texts
/// go as fast as long ones. Nothing that is added needs to outlive its call.
template <class Id>
class Encoder {
 public:
  explicit Encoder(const Pipeline& pipeline) : pipeline_(pipeline), misses_(pipeline, cache_) {}

  /// Empties `output`, which takes all that is added and is complete after flush().
  void start(EncodedDocuments<Id>& output);
  /// `text` is padded and valid UTF-8.
  void add_text(std::string_view text);
  void add_token(TokenId id) { add_marker(id); }
  void end_document() { add_marker(kDocumentEnd); }
  void flush();

 private:
  using Cache = WordCache<Id>;

  // A span whose bucket is being fetched. A marker is one that no bucket holds.
  struct Probe {
    WordKey key;
    const Cache::Bucket* bucket;
    uint32_t offset;  // In long_spans_, if the key does not hold the text.
    uint32_t size;
  };
  static constexpr size_t kProbesAtOnce = 512;
  static constexpr uint64_t kMarker = ~uint64_t{0};  // A key's high half; the low one tells which.
  static constexpr uint64_t kDocumentEnd = kIdLimit;

  void add_normalized(std::string_view text);
  void add_spans(const SplitRules& rules, std::string_view text);
  void add_marker(uint64_t marker);
  void set_probe(Probe& probe, std::string_view span);
  void note_probes(size_t count, size_t bytes);
  void run_probes();
  Id* settle(const Probe& probe, Id* out);

  const Pipeline& pipeline_;
  Cache cache_;
  MissQueue<Id> misses_;
  EncodedDocuments<Id>* output_ = nullptr;
  TextBuffer normalized_;
  TextBuffer padded_;
  TextBuffer long_spans_;
  size_t probe_count_ = 0;
  size_t probed_bytes_ = 0;
  uint32_t cuts_[SpanScanner::kMaxCuts + 1]{};
  Probe probes_[kProbesAtOnce + SpanScanner::kMaxCuts]{};
};

/// Appends the ids of one padded, valid UTF-8 text, which is shared among all cores if it is long.
template <class Id>
void encode_in_parallel(const Pipeline& pipeline, std::string_view text, Buffer<Id>& ids);

}  // namespace feedmill
