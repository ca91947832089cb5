#include "tokenizer/merge_table.h"

#include <algorithm>
#include <bit>
#include <queue>

#include "base/fail.h"
#include "base/job.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "tokenizer/merge_table.cpp"
#include <hwy/foreach_target.h>  // Includes this file again for each instruction set.
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace feedmill::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;
using Bucket = MergeTable::Bucket;
using Rank = MergeTable::Rank;
using ShortWord = MergeTable::ShortWord;

constexpr size_t kBatchSize = 64;

HWY_INLINE uint32_t least_candidate(const ShortWord& word) {
  const hn::CappedTag<uint32_t, ShortWord::kGroup> tag;
  auto least = hn::Set(tag, ~uint32_t{0});
  for (size_t group = 0; group < word.size; group += ShortWord::kGroup) {
    for (size_t lane = 0; lane < ShortWord::kGroup; lane += hn::Lanes(tag)) {
      least = hn::Min(least, hn::Load(tag, &word.candidates[group + lane]));
    }
  }
  return hn::GetLane(hn::MinOfLanes(tag, least));
}

// A pair whose bucket is being fetched.
struct Lookup {
  uint64_t pair;
  const Bucket* bucket;
  uint32_t* candidate;
  size_t slot;
};

HWY_INLINE Lookup start_lookup(const MergeTable& table, ShortWord& word, size_t left,
                               size_t right) {
  const uint64_t pair = MergeTable::pair_of(word.symbols[left], word.symbols[right]);
  const Bucket* bucket = table.bucket_of(pair);
  __builtin_prefetch(bucket);
  return {pair, bucket, &word.candidates[left], left};
}

HWY_INLINE void finish_lookup(const MergeTable& table, const Lookup& lookup) {
  const hn::CappedTag<uint64_t, Bucket::kSize> tag;
  const uint64_t* entries = lookup.bucket->entries;
  // With no match the last entry is read, which says kNoMerge unless the bucket is full.
  uint32_t matches = 1 << (Bucket::kSize - 1);
  for (size_t lane = 0; lane < Bucket::kSize; lane += hn::Lanes(tag)) {
    const auto pairs = hn::ShiftRight<MergeTable::kRankBits>(hn::Load(tag, entries + lane));
    uint8_t bits[8] = {};
    hn::StoreMaskBits(tag, hn::Eq(pairs, hn::Set(tag, lookup.pair)), bits);
    matches |= uint32_t{bits[0]} << lane;
  }
  uint64_t entry = entries[std::countr_zero(matches)];
  if (entries[Bucket::kSize - 1] != Bucket::kFree) [[unlikely]] {
    entry = table.find_entry(lookup.pair);
  }
  *lookup.candidate = ShortWord::candidate(entry & MergeTable::kNoMerge, lookup.slot);
}

// Each round makes one merge in every unfinished word, in loops whose steps do not wait for each
// other and hardly ever branch.
void merge_batch(const MergeTable& table, ShortWord* words, size_t count) {
  ShortWord* active[kBatchSize];
  uint32_t chosen[kBatchSize];
  Lookup lookups[2 * kBatchSize];
  for (size_t index = 0; index < count; ++index) active[index] = &words[index];
  while (count > 0) {
    size_t unfinished = 0;
    for (size_t index = 0; index < count; ++index) {
      const uint32_t least = least_candidate(*active[index]);
      active[unfinished] = active[index];
      chosen[unfinished] = least;
      unfinished += least / ShortWord::kSlots < MergeTable::kNoMerge ? 1 : 0;
    }
    count = unfinished;
    for (size_t index = 0; index < count; ++index) {
      ShortWord& word = *active[index];
      const size_t slot = chosen[index] % ShortWord::kSlots;
      const uint64_t later = word.live & (~uint64_t{1} << slot);
      const uint64_t earlier = word.live & ((uint64_t{1} << slot) - 1);
      word.symbols[slot] = table.merged_id(chosen[index] / ShortWord::kSlots);
      word.candidates[std::countr_zero(later)] = ~uint32_t{0};
      word.live ^= later & -later;
      lookups[2 * index] = start_lookup(table, word, std::bit_width(earlier) - 1, slot);
      lookups[2 * index + 1] =
          start_lookup(table, word, slot, std::countr_zero(later & (later - 1)));
    }
    for (size_t index = 0; index < 2 * count; ++index) finish_lookup(table, lookups[index]);
  }
}

void merge_short_words(const MergeTable& table, ShortWord* words, size_t count) {
  for (size_t first = 0; first < count; first += kBatchSize) {
    merge_batch(table, words + first, std::min(kBatchSize, count - first));
  }
}

}  // namespace
}  // namespace feedmill::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace feedmill {

HWY_EXPORT(merge_short_words);

MergeTable::MergeTable(size_t capacity)
    : bucket_count_(std::bit_ceil(capacity * 2 / 7 + 2)),
      shift_(64 - std::countr_zero(bucket_count_)) {
  if (capacity >= kNoMerge) fail(ErrorKind::kUnsupported, "more than {} merges", kNoMerge - 1);
  buckets_ = Pages(bucket_count_ * sizeof(Bucket));
  std::fill_n(static_cast<uint64_t*>(buckets_.data()), bucket_count_ * Bucket::kSize,
              Bucket::kFree);
  merged_ids_.reserve(capacity);
}

uint64_t& MergeTable::find_entry(uint64_t pair) const {
  auto* entries = static_cast<uint64_t*>(buckets_.data());
  auto index = static_cast<size_t>(bucket_of(pair)->entries - entries);
  while (entries[index] >> kRankBits != pair && entries[index] != Bucket::kFree) {
    index = (index + 1) & (bucket_count_ * Bucket::kSize - 1);
  }
  return entries[index];
}

MergeTable::Rank MergeTable::add(TokenId left, TokenId right, TokenId merged) {
  const auto rank = static_cast<Rank>(merged_ids_.size());
  merged_ids_.push_back(merged);
  find_entry(pair_of(left, right)) = pair_of(left, right) << kRankBits | rank;
  return rank;
}

// A free entry is all ones, which reads as kNoMerge.
MergeTable::Rank MergeTable::rank_of(TokenId left, TokenId right) const {
  return find_entry(pair_of(left, right)) & kNoMerge;
}

void MergeTable::merge(std::span<ShortWord> words) const {
  HWY_DYNAMIC_DISPATCH(merge_short_words)(*this, words.data(), words.size());
}

void MergeTable::merge(std::vector<TokenId>& symbols) const {
  const auto count = static_cast<uint32_t>(symbols.size());
  struct Link {
    uint32_t previous;
    uint32_t next;
    Rank rank;  // Of the pair that starts here. A queued entry with another rank is stale.
  };
  std::vector<Link> links(count);
  std::priority_queue<uint64_t, std::vector<uint64_t>, std::greater<>> queue;
  const auto rank_pair_at = [&](uint32_t at) {
    Link& link = links[at];
    link.rank = link.next < count ? rank_of(symbols[at], symbols[link.next]) : kNoMerge;
    if (link.rank != kNoMerge) queue.push(uint64_t{link.rank} << 32 | at);
  };
  for (uint32_t at = 0; at < count; ++at) {
    links[at] = {at - 1, at + 1, kNoMerge};
    rank_pair_at(at);
  }
  while (!queue.empty()) {
    check_cancelled();
    const auto rank = static_cast<Rank>(queue.top() >> 32);
    const auto at = static_cast<uint32_t>(queue.top());
    queue.pop();
    Link& link = links[at];
    if (link.rank != rank) continue;
    symbols[at] = merged_ids_[rank];
    links[link.next].rank = kNoMerge;
    link.next = links[link.next].next;
    if (link.next < count) links[link.next].previous = at;
    rank_pair_at(at);
    if (at > 0) rank_pair_at(link.previous);
  }
  size_t kept = 0;
  for (uint32_t at = 0; at < count; at = links[at].next) symbols[kept++] = symbols[at];
  symbols.resize(kept);
}

}  // namespace feedmill
#endif
