#pragma once

#include <string_view>
#include <vector>

#include "tokenizer/pipeline.h"
#include "tokenizer/word_cache.h"

namespace feedmill {

template <class Id>
struct EncodedDocuments {
  Buffer<Id> ids;
  std::vector<uint32_t> document_ends;  ///< The number of ids before each.
};

/// Works out the ids of the spans that a word cache lacks, and teaches them to it.
///
/// Nearly all of that time would be waits for memory, so spans are gathered and go through each
/// stage together. Meanwhile each holds a gap in the output.
template <class Id>
class MissQueue {
 public:
  MissQueue(const Pipeline& pipeline, WordCache<Id>& cache)
      : pipeline_(pipeline), cache_(cache), batch_(pipeline.model) {}

  /// Forgets whatever an encoding that failed has left.
  void start(EncodedDocuments<Id>& output);

  /// Leaves a gap at `out`, in the output's ids, of one for each byte plus the cache's slack, and
  /// returns its end. 32 bytes past `span` are readable. With no split rules, it is one word.
  Id* add(WordKey key, std::string_view span, Id* out) {
    misses_.push_back({key, texts_.size(), span.size(),
                       static_cast<size_t>(out - output_->ids.data()),
                       output_->document_ends.size()});
    texts_.append_padded(span);
    return out + span.size() + WordCache<Id>::kSlack;
  }

  /// Whether it is time to resolve: while the ids that must move are still in the CPU's cache.
  bool is_full() const {
    return misses_.size() >= 64 ||
           (!misses_.empty() && output_->ids.size() - misses_[0].gap >= 8 * kKiB);
  }

  /// Fills the gaps and closes them up.
  void resolve();

 private:
  struct Miss {
    WordKey key;
    size_t text;
    size_t size;
    size_t gap;
    size_t documents_before;
  };
  // A word of a span or, where no merge reaches across, a fragment of that word. In scripts with
  // few merges or no spaces, words are seldom seen twice but their fragments are.
  struct Part {
    enum class Source : uint8_t { kUnknown, kKnown, kMerged };

    Part(WordKey key, std::string_view text) : key(key), text(text) {}

    WordKey key;
    std::string_view text;
    Source source = Source::kUnknown;
    bool ends_span = false;
    uint32_t first = 0;  // Of its ids in known_ids_, or its run in the batch.
    uint32_t end = 0;
  };

  void split(const Miss& miss);
  bool add_whole(std::string_view word);
  void add_fragments(std::string_view word);
  Part& add_part(WordKey key, std::string_view text);
  void resolve_parts();
  void look_up(Part& part);
  void send_to_merge(Part& part);
  Id* write(const Part& part, Id* out);
  void end_span(const Part& last);
  void remember(WordKey key, size_t text_size, std::span<const Id> ids);

  const Pipeline& pipeline_;
  WordCache<Id>& cache_;
  EncodedDocuments<Id>* output_ = nullptr;
  Buffer<Miss> misses_;
  TextBuffer texts_;
  Buffer<Part> parts_;
  Buffer<Id> known_ids_;
  Bpe::Batch batch_;

  // How far resolve() has come.
  size_t writing_ = 0;  // The miss whose ids are being written.
  Id* span_start_ = nullptr;
  Id* out_ = nullptr;
};

}  // namespace feedmill
