#pragma once

#include <string_view>

#include "base/memory.h"
#include "tokenizer/miss_queue.h"
#include "tokenizer/pipeline.h"
#include "tokenizer/scanner.h"
#include "tokenizer/word_cache.h"

namespace feedmill {

/// One thread's means of turning text into ids: a word cache in front of a pipeline.
/// `Id` is int32_t, or uint16_t where the pipeline's ids fit.
template <class Id>
class Encoder {
 public:
  explicit Encoder(const Pipeline& pipeline) : pipeline_(pipeline), misses_(pipeline, cache_) {}

  /// Appends the ids of a padded, valid UTF-8 text.
  void encode(std::string_view text, Buffer<Id>& ids);

 private:
  using Cache = WordCache<Id>;

  void encode_normalized(std::string_view text, Buffer<Id>& ids);
  void encode_spans(const SplitRules& rules, std::string_view text, Buffer<Id>& ids);

  const Pipeline& pipeline_;
  Cache cache_;
  MissQueue<Id> misses_;
  TextBuffer normalized_;
  TextBuffer padded_;

  struct Probe {
    WordKey key;
    const Cache::Bucket* bucket;
  };
  uint32_t cuts_[SpanScanner::kMaxCuts + 1]{};
  Probe probes_[SpanScanner::kMaxCuts]{};
};

/// As Encoder::encode(), but shares a long text among all cores.
template <class Id>
void encode_in_parallel(const Pipeline& pipeline, std::string_view text, Buffer<Id>& ids);

}  // namespace feedmill
