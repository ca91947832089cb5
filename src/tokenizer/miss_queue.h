#pragma once

#include <string_view>
#include <vector>

#include "tokenizer/pipeline.h"
#include "tokenizer/word_cache.h"

namespace feedmill {

/// Works out the ids of the spans that a word cache lacks, and teaches them to it.
///
/// Nearly all of that time would be waits for memory, so spans are gathered and go through each
/// stage together. Meanwhile each holds a gap in the output.
template <class Id>
class MissQueue {
 public:
  MissQueue(const Pipeline& pipeline, WordCache<Id>& cache)
      : pipeline_(pipeline), cache_(cache), batch_(pipeline.model) {}

  /// Leaves a gap at `out` of one id for each byte, plus the cache's slack, and returns its end.
  /// `span` is padded, and must last until resolve(). With no split rules, it is one word.
  Id* add(WordKey key, std::string_view span, Id* out) {
    misses_.push_back({key, span, out});
    return gap_end(misses_.back());
  }

  /// Fills the gaps in the ids that end at `end`, closes them up, and returns the new end.
  Id* resolve(Id* end) { return misses_.empty() ? end : resolve_all(end); }

  /// Forgets the spans of a text whose encoding has failed.
  void clear();

 private:
  struct Miss {
    WordKey key;
    std::string_view span;
    Id* gap;
  };
  // A word of a span or, where no merge reaches across, a fragment of that word. In scripts with
  // few merges or no spaces, words are seldom seen twice but their fragments are.
  struct Part {
    enum class Source : uint8_t { kUnknown, kKnown, kMerged };

    WordKey key;
    std::string_view text;
    Source source;
    bool ends_span;
    uint32_t first;  // Of its ids in known_ids_, or its run in the batch.
    uint32_t end;
  };

  static Id* gap_end(const Miss& miss) {
    return miss.gap + miss.span.size() + WordCache<Id>::kSlack;
  }

  Id* resolve_all(Id* end);
  void split(const Miss& miss);
  void split_word(std::string_view word);
  Part& add_part(WordKey key, std::string_view text);
  void resolve_parts();
  void look_up(Part& part);
  Id* write(const Part& part, Id* out);
  void remember(WordKey key, std::string_view text, std::span<const Id> ids);

  const Pipeline& pipeline_;
  WordCache<Id>& cache_;
  std::vector<Miss> misses_;
  Buffer<Part> parts_;
  Buffer<Id> known_ids_;
  Bpe::Batch batch_;

  // How far resolve() has come.
  size_t writing_ = 0;  // The miss whose ids are being written.
  Id* span_start_ = nullptr;
  Id* out_ = nullptr;
  Id* end_ = nullptr;
};

}  // namespace feedmill
