#pragma once

#include <array>
#include <bit>
#include <bitset>
#include <optional>
#include <string_view>
#include <vector>

#include "tokenizer/definition_fwd.h"
#include "tokenizer/merge_table.h"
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

  /// Merges many runs of bytes together. One thread's, and reusable.
  class Batch {
   public:
    explicit Batch(const Bpe& model) : model_(model) {}

    void clear();
    /// Returns the number by which to ask for the result.
    uint32_t add(std::string_view bytes);
    void merge() { model_.merges_.merge(std::span(short_words_)); }
    /// Writes the ids of one run, at most one for each byte, and returns their end.
    template <class Id>
    Id* write(uint32_t run, Id* out) const {
      if (run >= kFirstLongRun) return std::ranges::copy(long_words_[run - kFirstLongRun], out).out;
      const MergeTable::ShortWord& word = short_words_[run];
      for (uint64_t live = word.live & (word.live - 1); (live & (live - 1)) != 0;
           live &= live - 1) {
        *out++ = static_cast<Id>(word.symbols[std::countr_zero(live)]);
      }
      return out;
    }

   private:
    static constexpr uint32_t kFirstLongRun = uint32_t{1} << 31;

    const Bpe& model_;
    Buffer<MergeTable::ShortWord> short_words_;
    std::vector<std::vector<TokenId>> long_words_;
  };

 private:
  static size_t pair_index(char left, char right) {
    return size_t{static_cast<uint8_t>(left)} << 8 | static_cast<uint8_t>(right);
  }

  void read_bytes(const Definition& model);
  void read_merges(const Definition& model);
  void add_merge(std::string_view left, std::string_view right, std::string& scratch);

  std::optional<TokenId> find_bytes(std::string_view bytes) const;
  size_t to_symbols(std::string_view bytes, TokenId* symbols) const;

  Vocabulary vocabulary_;
  bool ignores_merges_ = false;
  std::optional<TokenId> unknown_id_;
  bool fuses_unknowns_ = false;
  std::array<TokenId, 256> byte_ids_{};

  MergeTable merges_;
  std::vector<MergeTable::Rank> byte_pair_ranks_;
  std::bitset<1 << 16> joinable_;
};

}  // namespace feedmill
