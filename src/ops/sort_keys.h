#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "base/bytes.h"
#include "base/memory.h"
#include "table/table.h"

namespace feedmill {

struct SortOrder {
  struct By {
    std::string column;
    bool descending = false;
  };

  std::vector<By> columns;
  /// Whatever the direction. NaNs stand between the nulls and the other values.
  bool nulls_first = false;
};

/// For each row, a sequence of 64-bit words that compare as the rows do: one word for a number, or
/// one for each seven bytes of a text.
class SortKey {
 public:
  /// Every row starts as zero, or as the empty text.
  SortKey(int64_t rows, bool is_text, bool descending)
      : values_(rows * (is_text ? sizeof(Text) : sizeof(uint64_t))),
        is_text_(is_text),
        flip_(descending ? ~uint64_t{0} : 0) {}

  void set(int64_t row, uint64_t number) { numbers()[row] = number; }
  /// The text must outlive the key; see hold().
  void set(int64_t row, std::string_view text) { texts()[row] = {text.data(), text.size()}; }
  void hold(std::shared_ptr<const void> owner) { owners_.push_back(std::move(owner)); }

  uint64_t word(int64_t row, size_t depth) const {
    if (!is_text_) return numbers()[row] ^ flip_;
    // The last byte counts the bytes that are left, up to eight, so that a prefix comes first.
    const Text& text = texts()[row];
    const char* rest = text.data + depth * kTextBytes;
    const size_t left = text.size - depth * kTextBytes;
    if (left > kTextBytes) {
      return ((__builtin_bswap64(load<uint64_t>(rest)) & ~uint64_t{0xFF}) | 8) ^ flip_;
    }
    uint64_t last = 0;
    std::copy_n(rest, left, reinterpret_cast<char*>(&last));
    return (__builtin_bswap64(last) | left) ^ flip_;
  }
  /// Whether the rows that have this word have another after it.
  bool continues(uint64_t word) const { return is_text_ && ((word ^ flip_) & 0xFF) > kTextBytes; }

 private:
  struct Text {
    const char* data;
    size_t size;
  };
  static constexpr size_t kTextBytes = 7;

  uint64_t* numbers() const { return static_cast<uint64_t*>(values_.data()); }
  Text* texts() const { return static_cast<Text*>(values_.data()); }

  Pages values_;
  bool is_text_;
  uint64_t flip_;
  std::vector<std::shared_ptr<const void>> owners_;
};

/// The keys that order the rows, the weightiest first. Fails with kType if a column's values have
/// no order. Structs compare field by field. The table has at least one row.
std::vector<SortKey> sort_keys(const Table& table, const SortOrder& order);

}  // namespace feedmill
