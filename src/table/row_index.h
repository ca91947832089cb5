#pragma once

#include <arrow/type_fwd.h>

#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "base/hash.h"

namespace feedmill {

/// A choice of rows, in some order and perhaps with repeats: a range, or a list. Cheap to copy.
class RowIndex {
 public:
  static RowIndex range(int64_t first, int64_t count, int64_t step = 1);
  static RowIndex list(std::vector<int64_t> rows);
  /// Shares a buffer of int64 values, which must never change.
  static RowIndex list(std::shared_ptr<arrow::Buffer> rows);

  int64_t size() const { return size_; }
  int64_t operator[](int64_t position) const {
    return rows_ != nullptr ? rows_[position] : first_ + position * step_;
  }
  /// Whether each row follows the one before it. False for any list.
  bool is_contiguous() const { return rows_ == nullptr && step_ == 1; }
  /// Null for a range.
  const std::shared_ptr<arrow::Buffer>& buffer() const { return buffer_; }

  /// Fails with kOutOfRange unless every row is from 0 and below `rows`.
  void check_within(int64_t rows) const;
  /// The rows that stand at `positions` in this index.
  RowIndex select(const RowIndex& positions) const;
  Digest digest() const;
  /// Whether the two are copies of one index.
  bool operator==(const RowIndex&) const = default;

 private:
  int64_t first_ = 0;
  int64_t step_ = 1;
  int64_t size_ = 0;
  const int64_t* rows_ = nullptr;
  std::shared_ptr<arrow::Buffer> buffer_;
};

}  // namespace feedmill
