#pragma once

#include <string>
#include <vector>

#include "base/hash.h"
#include "table/column.h"

namespace feedmill {

struct NamedColumn {
  std::string name;
  std::shared_ptr<const Column> values;
};

/// Columns of one length: what a Dataset holds.
class Table {
 public:
  /// `fingerprint` is equal for two tables only if their rows are.
  Table(std::vector<NamedColumn> columns, Digest fingerprint);

  int64_t num_rows() const { return columns_.empty() ? 0 : columns_.front().values->size(); }
  int64_t byte_size() const;
  const std::shared_ptr<arrow::Schema>& schema() const { return schema_; }
  Digest fingerprint() const { return fingerprint_; }

  /// See Dataset.
  std::shared_ptr<arrow::RecordBatch> slice(int64_t first, int64_t count) const;
  std::shared_ptr<arrow::RecordBatch> take(std::span<const int64_t> rows) const;

 private:
  std::vector<NamedColumn> columns_;
  std::shared_ptr<arrow::Schema> schema_;
  Digest fingerprint_;
};

}  // namespace feedmill
