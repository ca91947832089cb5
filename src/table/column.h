#pragma once

#include <arrow/type_fwd.h>

#include <cstdint>
#include <memory>

namespace feedmill {

/// Consecutive rows of a column that are consecutive values of one Arrow array.
struct Run {
  const arrow::ArrayData* data = nullptr;  ///< Lives as long as the column and this run both do.
  int64_t first = 0;                       ///< An index into `data`, whose own offset comes on top.
  int64_t count = 0;
  std::shared_ptr<arrow::ArrayData> owner = nullptr;  ///< Set if `data` was made for this run.
};

/// Immutable values of one type: stored arrays, or a view of other columns or of tokens. Safe to
/// read from many threads.
class Column {
 public:
  Column(std::shared_ptr<arrow::DataType> type, int64_t size)
      : type_(std::move(type)), size_(size) {}
  virtual ~Column() = default;

  const std::shared_ptr<arrow::DataType>& type() const { return type_; }
  int64_t size() const { return size_; }
  /// About how many bytes the values take as Arrow arrays.
  virtual int64_t byte_size() const = 0;

  /// The run that starts at `row`, with from 1 to `limit` rows. Those rows all exist. It copies
  /// nothing, unless the values are computed; such a run may be short, to bound its memory.
  virtual Run locate(int64_t row, int64_t limit) const = 0;

  /// Calls `visit(run)` for the `count` rows from `first`, in order.
  template <class Visit>
  void for_each_run(int64_t first, int64_t count, const Visit& visit) const {
    for (const int64_t end = first + count; first < end;) {
      const Run run = locate(first, end - first);
      visit(run);
      first += run.count;
    }
  }

  /// The `count` rows from `first` as one array: shared if they are one run, else gathered. Fails
  /// if they overflow the type's offsets; slices() never does.
  std::shared_ptr<arrow::Array> slice(int64_t first, int64_t count) const;
  /// The same rows as arrays: long runs are shared, and short ones gathered.
  arrow::ArrayVector slices(int64_t first, int64_t count) const;

 private:
  std::shared_ptr<arrow::DataType> type_;
  int64_t size_;
};

using ColumnPtr = std::shared_ptr<const Column>;

}  // namespace feedmill
