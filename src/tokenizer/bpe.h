#pragma once

#include <array>
#include <bitset>
#include <optional>
#include <string_view>
#include <vector>

#include "tokenizer/definition_fwd.h"
#include "tokenizer/vocabulary.h"

namespace feedmill {

/// Byte-level byte-pair encoding: the model that turns one word into ids.
class Bpe {
 public:
  /// Reads the model of a whole tokenizer.json.
  explicit Bpe(const Definition& tokenizer);

  const Vocabulary& vocabulary() const { return vocabulary_; }

  /// The id of a word that is taken from the vocabulary with no merging (`ignore_merges`).
  std::optional<TokenId> find_whole(std::string_view word) const {
    return ignores_merges_ ? find_bytes(word) : std::nullopt;
  }

  /// Whether no merge reaches across these neighbours, so that the two sides can be merged apart.
  bool separates(char left, char right) const { return !joinable_[pair_index(left, right)]; }

  /// Writes the ids of `bytes`, at most one for each byte, and returns their end.
  template <class Id>
  Id* merge(std::string_view bytes, Id* out) const;

 private:
  using Rank = uint32_t;
  static constexpr Rank kNoMerge = (Rank{1} << 22) - 1;
  static constexpr TokenId kNoId = kIdLimit;

  static size_t pair_index(char left, char right) {
    return size_t{static_cast<uint8_t>(left)} << 8 | static_cast<uint8_t>(right);
  }

  void read_bytes(const Definition& model);
  void read_merges(const Definition& model);
  void add_merge(std::string_view left, std::string_view right, std::string& scratch);

  std::optional<TokenId> find_bytes(std::string_view bytes) const;
  size_t find_slot(uint64_t pair) const;
  Rank rank_of(TokenId left, TokenId right) const;
  size_t to_symbols(std::string_view bytes, TokenId* symbols) const;
  size_t merge_short(TokenId* symbols, Rank* ranks, size_t count) const;
  size_t merge_long(std::vector<TokenId>& symbols) const;

  Vocabulary vocabulary_;
  bool ignores_merges_ = false;
  std::optional<TokenId> unknown_id_;
  bool fuses_unknowns_ = false;
  std::array<TokenId, 256> byte_ids_{};

  std::vector<uint64_t> pairs_;  // Open addressing. Each holds two ids above their rank.
  int pair_shift_ = 0;
  std::vector<Rank> byte_pair_ranks_;
  std::vector<TokenId> merged_ids_;  // By rank.
  std::bitset<1 << 16> joinable_;
};

}  // namespace feedmill
