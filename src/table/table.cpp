#include "table/table.h"

#include <arrow/record_batch.h>
#include <arrow/type.h>

#include <numeric>

#include "base/fail.h"

namespace feedmill {

Table::Table(std::vector<NamedColumn> columns, Digest fingerprint)
    : columns_(std::move(columns)), fingerprint_(fingerprint) {
  arrow::FieldVector fields;
  for (const auto& [name, values] : columns_) fields.push_back(arrow::field(name, values->type()));
  schema_ = arrow::schema(std::move(fields));
}

int64_t Table::byte_size() const {
  int64_t size = 0;
  for (const NamedColumn& column : columns_) size += column.values->byte_size();
  return size;
}

std::shared_ptr<arrow::RecordBatch> Table::slice(int64_t first, int64_t count) const {
  if (first < 0 || count < 0 || count > num_rows() - first) {
    fail(ErrorKind::kOutOfRange, "{} rows from row {} are out of range for {} rows", count, first,
         num_rows());
  }
  std::vector<int64_t> rows(static_cast<size_t>(count));
  std::iota(rows.begin(), rows.end(), first);
  return take(rows);
}

std::shared_ptr<arrow::RecordBatch> Table::take(std::span<const int64_t> rows) const {
  const int64_t size = num_rows();
  std::vector<int64_t> from_start(rows.begin(), rows.end());
  for (int64_t& row : from_start) {
    if (row < -size || row >= size) {
      fail(ErrorKind::kOutOfRange, "row {} is out of range for {} rows", row, size);
    }
    if (row < 0) row += size;
  }
  arrow::ArrayVector arrays;
  for (const NamedColumn& column : columns_) arrays.push_back(column.values->take(from_start));
  return arrow::RecordBatch::Make(schema_, std::ssize(rows), std::move(arrays));
}

}  // namespace feedmill
