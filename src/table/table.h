#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "base/file_system.h"
#include "base/key.h"
#include "table/column.h"
#include "table/row_index.h"

namespace feedmill {

/// Where a table comes from.
struct Origin {
  /// Equal for two tables only if their features and rows are.
  Digest fingerprint;
  /// The cache for what is made from the table. Empty for data built in memory, whose results stay
  /// in memory and are never reused.
  Path cache;
  /// The fingerprint of the loaded table that it was made from, in any number of steps; zero if it
  /// is that table. Tells which results `cleanup_cache_files` removes.
  Digest made_from = {};

  Digest source() const { return made_from == Digest() ? fingerprint : made_from; }
  /// The origin of what an operation makes of this table. `operation` holds its arguments.
  Origin then(Key operation) const {
    return {operation.digest(fingerprint).finish(), cache, source()};
  }
};

/// Named columns of one length. Immutable and cheap to copy. A field of the schema carries its
/// feature (see features.h), so an operation that keeps the field keeps the feature.
class Table {
 public:
  /// Each column has the type of its field. Fails if two fields have one name.
  Table(std::shared_ptr<arrow::Schema> schema, std::vector<ColumnPtr> columns, Origin origin);

  /// Shares the batches, whose columns have the schema's types.
  static Table from_batches(const std::shared_ptr<arrow::Schema>& schema,
                            const arrow::RecordBatchVector& batches, Origin origin);
  /// As from_batches(), for data built in memory: its fingerprint is a hash of its content.
  static Table in_memory(const std::shared_ptr<arrow::Schema>& schema,
                         const arrow::RecordBatchVector& batches);

  int64_t num_rows() const { return columns_.empty() ? 0 : columns_.front()->size(); }
  int64_t byte_size() const;
  const std::shared_ptr<arrow::Schema>& schema() const { return schema_; }
  const std::vector<ColumnPtr>& columns() const { return columns_; }
  const Origin& origin() const { return origin_; }

  /// The position of a column. Fails with kInvalidArgument, listing the columns, if there is none.
  int column_index(std::string_view name) const;

  /// A view of the given rows. Fails with kOutOfRange if one does not exist.
  Table select_rows(const RowIndex& rows) const;
  /// A view of the columns at the given positions.
  Table select_columns(const std::vector<int>& positions) const;

  /// The `count` rows from `first` as one batch; see Column::slice().
  std::shared_ptr<arrow::RecordBatch> slice(int64_t first, int64_t count) const;

  /// Cuts the rows into consecutive ranges of about `bytes` each and never past 1 GiB unless it is
  /// one row, so that slice() can take each: the units of parallel work. Returns their starts, then
  /// the end. They depend on the table alone.
  std::vector<int64_t> cut_into_units(int64_t bytes = 4 * kMiB) const;

 private:
  std::shared_ptr<arrow::Schema> schema_;
  std::vector<ColumnPtr> columns_;
  Origin origin_;
};

/// Equal for two arrays only if their values are. Equal values in another layout may differ.
Digest hash_array(const arrow::ArrayData& array);
/// With all metadata, and so with the features.
Digest hash_schema(const arrow::Schema& schema);
Digest hash_batch(const arrow::RecordBatch& batch);

}  // namespace feedmill
