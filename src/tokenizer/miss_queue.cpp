#include "tokenizer/miss_queue.h"

#include <memory>

#include "base/job.h"

namespace feedmill {
namespace {

constexpr size_t kMaxCachedSize = 240;  // The cache counts ids in a byte.
constexpr size_t kMaxParts = 128;       // Bounds the memory that one huge word takes.

}  // namespace

template <class Id>
void MissQueue<Id>::start(EncodedDocuments<Id>& output) {
  output_ = &output;
  misses_.clear();
  texts_.clear();
  parts_.clear();
  known_ids_.clear();
  batch_.clear();
}

template <class Id>
void MissQueue<Id>::resolve() {
  if (misses_.empty()) return;
  writing_ = 0;
  span_start_ = out_ = &output_->ids[misses_[0].gap];
  for (const Miss& miss : misses_) {
    split(miss);
    parts_[parts_.size() - 1].ends_span = true;
  }
  resolve_parts();
  output_->ids.set_end(out_);
  misses_.clear();
  texts_.clear();
}

template <class Id>
void MissQueue<Id>::split(const Miss& miss) {
  const std::string_view span(&texts_[miss.text], miss.size);
  if (span.size() <= WordKey::kMaxInline && is_plain_word(span)) {
    if (!add_whole(span)) send_to_merge(add_part(miss.key, span));
    return;
  }
  const std::optional<SplitRules>& rules = pipeline_.pre_tokenizer.rules();
  const char* end = span.data() + span.size();
  for (const char* word = span.data(); word < end;) {
    const char* word_end = rules ? find_word_end(*rules, word, end) : end;
    if (!add_whole({word, word_end})) add_fragments({word, word_end});
    word = word_end;
  }
}

template <class Id>
bool MissQueue<Id>::add_whole(std::string_view word) {
  const std::optional<TokenId> id = pipeline_.model.find_whole(word);
  if (!id) return false;
  Part& part = add_part({}, word);
  part.source = Part::Source::kKnown;
  part.first = static_cast<uint32_t>(known_ids_.size());
  part.end = part.first + 1;
  known_ids_.push_back(static_cast<Id>(*id));
  return true;
}

template <class Id>
void MissQueue<Id>::add_fragments(std::string_view word) {
  const Bpe& model = pipeline_.model;
  for (size_t start = 0, end = 1; start < word.size(); start = end++) {
    while (end < word.size() && !model.separates(word[end - 1], word[end])) ++end;
    const std::string_view text = word.substr(start, end - start);
    // A word alone is a span of one word, so the two can share a key.
    const WordKey key =
        text.size() == word.size() ? WordKey::of(text) : WordKey::of(text).as_fragment();
    __builtin_prefetch(cache_.bucket_of(key));
    add_part(key, text);
  }
}

template <class Id>
typename MissQueue<Id>::Part& MissQueue<Id>::add_part(WordKey key, std::string_view text) {
  if (parts_.size() == kMaxParts) resolve_parts();
  Part* part = parts_.make_room(1);
  parts_.set_end(part + 1);
  return *std::construct_at(part, key, text);
}

template <class Id>
void MissQueue<Id>::resolve_parts() {
  check_cancelled();
  for (Part& part : parts_) {
    if (part.source == Part::Source::kUnknown) look_up(part);
  }
  batch_.merge();
  for (const Part& part : parts_) {
    out_ = write(part, out_);
    if (part.ends_span) end_span(part);
  }
  parts_.clear();
  known_ids_.clear();
  batch_.clear();
}

template <class Id>
void MissQueue<Id>::look_up(Part& part) {
  Id* out = known_ids_.make_room(part.text.size() + WordCache<Id>::kSlack);
  if (!cache_.read(*cache_.bucket_of(part.key), part.key, out)) {
    send_to_merge(part);
    return;
  }
  part.source = Part::Source::kKnown;
  part.first = static_cast<uint32_t>(known_ids_.size());
  known_ids_.set_end(out);
  part.end = static_cast<uint32_t>(known_ids_.size());
}

template <class Id>
void MissQueue<Id>::send_to_merge(Part& part) {
  part.source = Part::Source::kMerged;
  part.first = batch_.add(part.text);
}

template <class Id>
Id* MissQueue<Id>::write(const Part& part, Id* out) {
  if (part.source == Part::Source::kKnown) {
    return WordCache<Id>::copy_with_slack(&known_ids_[part.first], part.end - part.first, out);
  }
  Id* end = batch_.write(part.first, out);
  remember(part.key, part.text.size(), {out, end});
  return end;
}

// Moves what lies between this gap and the next up to the span's ids.
template <class Id>
void MissQueue<Id>::end_span(const Part& last) {
  const Miss& miss = misses_[writing_++];
  if (last.key.difference(miss.key) != 0) remember(miss.key, miss.size, {span_start_, out_});
  const bool is_last = writing_ == misses_.size();
  std::vector<uint32_t>& ends = output_->document_ends;
  Id* gap_end = &output_->ids[miss.gap + miss.size + WordCache<Id>::kSlack];
  const size_t documents = is_last ? ends.size() : misses_[writing_].documents_before;
  for (size_t index = miss.documents_before; index < documents; ++index) {
    ends[index] -= static_cast<uint32_t>(gap_end - out_);
  }
  span_start_ = out_ =
      std::copy(gap_end, is_last ? output_->ids.end() : &output_->ids[misses_[writing_].gap], out_);
}

template <class Id>
void MissQueue<Id>::remember(WordKey key, size_t text_size, std::span<const Id> ids) {
  if (text_size <= kMaxCachedSize) cache_.insert(key, ids);
}

template class MissQueue<uint16_t>;
template class MissQueue<int32_t>;

}  // namespace feedmill
