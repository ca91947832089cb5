#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "base/memory.h"
#include "tokenizer/vocabulary.h"

namespace feedmill {

/// The merges of a BPE model, and the means to apply them: lowest rank first, leftmost on a tie.
class MergeTable {
 public:
  using Rank = uint32_t;
  static constexpr int kRankBits = 22;
  static constexpr Rank kNoMerge = (Rank{1} << kRankBits) - 1;
  /// No token has this id.
  static constexpr TokenId kNoToken = kIdLimit - 1;

  /// A word short enough to be merged in place. Its symbols never move; a mask tells the live ones.
  struct alignas(64) ShortWord {
    static constexpr size_t kSlots = 64;
    /// The first slot and the one after the symbols hold kNoToken, which merges with nothing.
    static constexpr size_t kMaxSymbols = kSlots - 2;
    /// Candidates are searched, and must be set, in whole groups.
    static constexpr size_t kGroup = 16;

    /// With its slot in the low bits, the least candidate is the next merge.
    static uint32_t candidate(Rank rank, size_t slot) {
      return static_cast<uint32_t>(rank * kSlots + slot);
    }

    uint32_t candidates[kSlots];  ///< For the pair that starts at each slot.
    TokenId symbols[kSlots];
    uint64_t live;
    size_t size;  ///< The symbols that it started with.
  };

  explicit MergeTable(size_t capacity);

  /// Adds the merge with the next rank, and returns that. Of two for one pair, the later counts.
  Rank add(TokenId left, TokenId right, TokenId merged);
  Rank rank_of(TokenId left, TokenId right) const;

  /// Merges many words at once, so that their waits for the table overlap.
  void merge(std::span<ShortWord> words) const;
  /// Merges a word of any length, in near-linear time.
  void merge(std::vector<TokenId>& symbols) const;

  /// One cache line of entries, each a pair of ids above its rank. A full one spills into the next.
  struct alignas(64) Bucket {
    static constexpr size_t kSize = 8;
    static constexpr uint64_t kFree = ~uint64_t{0};
    uint64_t entries[kSize];
  };
  static uint64_t pair_of(TokenId left, TokenId right) { return uint64_t{left} * kIdLimit + right; }
  Bucket* bucket_of(uint64_t pair) const {
    return static_cast<Bucket*>(buckets_.data()) + (pair * 0x9E3779B97F4A7C15 >> shift_);
  }
  /// The pair's entry, or the free one where it would be.
  uint64_t& find_entry(uint64_t pair) const;
  TokenId merged_id(Rank rank) const { return merged_ids_[rank]; }

 private:
  size_t bucket_count_;
  int shift_;
  Pages buckets_;
  std::vector<TokenId> merged_ids_;
};

}  // namespace feedmill
