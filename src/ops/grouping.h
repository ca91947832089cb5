#pragma once

#include <span>
#include <vector>

#include "table/features.h"
#include "table/table.h"

// Cutting rows into shards and batches.

namespace feedmill {

/// One of `shards` nearly equal parts of the rows: a range, or else every so many rows.
RowIndex shard_rows(int64_t rows, int64_t shards, int64_t index, bool contiguous);

/// Consecutive rows.
struct Group {
  int64_t first;
  int64_t end;
};

/// Groups of `size` rows, begun again in each contiguous shard, whose last may be short or be
/// dropped. A size below 1 makes one group of each shard.
std::vector<Group> groups_of_size(int64_t rows, int64_t size, bool drop_short, int64_t shards);
/// The runs of equal rows.
std::vector<Group> groups_of_equal_rows(const Table& table);

/// Each column as a list of its values.
SchemaPtr schema_of_lists(const arrow::Schema& schema);
/// A row of lists for each group. There is at least one, and each starts where the last ended.
std::shared_ptr<arrow::RecordBatch> nest_groups(const Table& table, std::span<const Group> groups);

}  // namespace feedmill
