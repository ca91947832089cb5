#include "tokenizer/miss_queue.h"

#include "base/job.h"

namespace feedmill {
namespace {

constexpr size_t kMaxCachedSize = 96;  // Longer words seldom come again.
constexpr size_t kMaxParts = 256;      // Bounds the memory that one huge word takes.

}  // namespace

template <class Id>
void MissQueue<Id>::clear() {
  misses_.clear();
  parts_.clear();
  known_ids_.clear();
  batch_.clear();
}

template <class Id>
Id* MissQueue<Id>::resolve_all(Id* end) {
  writing_ = 0;
  span_start_ = out_ = misses_.front().gap;
  end_ = end;
  for (const Miss& miss : misses_) {
    split(miss);
    parts_[parts_.size() - 1].ends_span = true;
  }
  resolve_parts();
  misses_.clear();
  return out_;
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
    if (!part.ends_span) continue;
    const Miss& miss = misses_[writing_++];
    remember(miss.key, miss.span, {span_start_, out_});
    Id* next_gap = writing_ < misses_.size() ? misses_[writing_].gap : end_;
    span_start_ = out_ = std::copy(gap_end(miss), next_gap, out_);
  }
  parts_.clear();
  known_ids_.clear();
  batch_.clear();
}

template <class Id>
typename MissQueue<Id>::Part& MissQueue<Id>::add_part(WordKey key, std::string_view text) {
  if (parts_.size() == kMaxParts) resolve_parts();
  parts_.push_back({key, text, Part::Source::kUnknown, false, 0, 0});
  return parts_[parts_.size() - 1];
}

template <class Id>
void MissQueue<Id>::split(const Miss& miss) {
  const std::optional<SplitRules>& rules = pipeline_.pre_tokenizer.rules();
  const char* end = miss.span.data() + miss.span.size();
  for (const char* word = miss.span.data(); word < end;) {
    const char* word_end = rules ? find_word_end(*rules, word, end) : end;
    split_word({word, word_end});
    word = word_end;
  }
}

template <class Id>
void MissQueue<Id>::split_word(std::string_view word) {
  const Bpe& model = pipeline_.model;
  if (const std::optional<TokenId> id = model.find_whole(word)) {
    Part& part = add_part({}, word);
    part.source = Part::Source::kKnown;
    part.first = static_cast<uint32_t>(known_ids_.size());
    part.end = part.first + 1;
    known_ids_.push_back(static_cast<Id>(*id));
    return;
  }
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
void MissQueue<Id>::look_up(Part& part) {
  Id* out = known_ids_.make_room(part.text.size() + WordCache<Id>::kSlack);
  if (cache_.read(*cache_.bucket_of(part.key), part.key, out)) {
    part.source = Part::Source::kKnown;
    part.first = static_cast<uint32_t>(known_ids_.size());
    known_ids_.set_end(out);
    part.end = static_cast<uint32_t>(known_ids_.size());
  } else {
    part.source = Part::Source::kMerged;
    part.first = batch_.add(part.text);
  }
}

template <class Id>
Id* MissQueue<Id>::write(const Part& part, Id* out) {
  if (part.source == Part::Source::kKnown) {
    return WordCache<Id>::copy_with_slack(&known_ids_[part.first], part.end - part.first, out);
  }
  Id* end = batch_.write(part.first, out);
  remember(part.key, part.text, {out, end});
  return end;
}

template <class Id>
void MissQueue<Id>::remember(WordKey key, std::string_view text, std::span<const Id> ids) {
  if (text.size() <= kMaxCachedSize) cache_.insert(key, ids);
}

template class MissQueue<uint16_t>;
template class MissQueue<int32_t>;

}  // namespace feedmill
