#pragma once

#include <vector>

#include "table/column.h"
#include "table/row_index.h"

// The kinds of column that any table is made of.

namespace feedmill {

/// Arrow arrays, one after another, in memory or mapped from files.
class ArrayColumn final : public Column {
 public:
  ArrayColumn(std::shared_ptr<arrow::DataType> type, const arrow::ArrayVector& chunks);

  const arrow::ArrayDataVector& chunks() const { return chunks_; }
  int64_t byte_size() const override;
  Run locate(int64_t row, int64_t limit) const override;

 private:
  arrow::ArrayDataVector chunks_;
  std::vector<int64_t> starts_{0};  // Of each chunk, then the end.
};

/// Chosen rows of another column.
class IndexedColumn final : public Column {
 public:
  /// The rows must exist in `base`.
  IndexedColumn(ColumnPtr base, RowIndex rows);

  const ColumnPtr& base() const { return base_; }
  const RowIndex& rows() const { return rows_; }
  int64_t byte_size() const override;
  Run locate(int64_t row, int64_t limit) const override;

 private:
  ColumnPtr base_;
  RowIndex rows_;
};

/// Columns of one type, one after another.
class JoinedColumn final : public Column {
 public:
  JoinedColumn(std::shared_ptr<arrow::DataType> type, const std::vector<ColumnPtr>& parts);

  const std::vector<ColumnPtr>& parts() const { return parts_; }
  int64_t byte_size() const override;
  Run locate(int64_t row, int64_t limit) const override;

 private:
  std::vector<ColumnPtr> parts_;
  std::vector<int64_t> starts_{0};
};

}  // namespace feedmill
