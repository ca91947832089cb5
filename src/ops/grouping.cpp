#include "ops/grouping.h"

#include <arrow/array/array_nested.h>
#include <arrow/buffer.h>
#include <arrow/record_batch.h>
#include <arrow/type.h>

#include <limits>

#include "base/fail.h"
#include "ops/distinct.h"

namespace feedmill {

RowIndex shard_rows(int64_t rows, int64_t shards, int64_t index, bool contiguous) {
  if (index < 0 || index >= shards) {
    fail(ErrorKind::kInvalidArgument, "there is no shard {} among {} shards, which count from 0",
         index, shards);
  }
  const int64_t longer = rows % shards;
  const int64_t count = rows / shards + (index < longer ? 1 : 0);
  if (count == 0) return RowIndex::range(0, 0);
  return contiguous ? RowIndex::range(rows / shards * index + std::min(index, longer), count)
                    : RowIndex::range(index, count, shards);
}

std::vector<Group> groups_of_size(int64_t rows, int64_t size, bool drop_short, int64_t shards) {
  std::vector<Group> groups;
  for (int64_t index = 0; index < std::min(shards, rows); ++index) {
    const RowIndex shard = shard_rows(rows, shards, index, true);
    const int64_t end = shard[0] + shard.size();
    for (int64_t first = shard[0]; first < end; first = groups.back().end) {
      if (drop_short && end - first < size) break;
      groups.push_back({first, size > 0 && size < end - first ? first + size : end});
    }
  }
  return groups;
}

std::vector<Group> groups_of_equal_rows(const Table& table) {
  const std::vector<int64_t> starts = starts_of_equal_runs(table);
  std::vector<Group> groups;
  for (size_t run = 1; run < starts.size(); ++run) groups.push_back({starts[run - 1], starts[run]});
  return groups;
}

SchemaPtr schema_of_lists(const arrow::Schema& schema) {
  arrow::FieldVector fields = schema.fields();
  for (FieldPtr& field : fields) {
    field = arrow::field(field->name(), arrow::list(field->WithName("item")->WithNullable(true)));
  }
  return arrow::schema(std::move(fields));
}

std::shared_ptr<arrow::RecordBatch> nest_groups(const Table& table, std::span<const Group> groups) {
  const int64_t first = groups.front().first;
  const int64_t count = groups.back().end - first;
  if (count > std::numeric_limits<int32_t>::max()) {
    fail(ErrorKind::kInvalidArgument, "a batch of {} rows is too long for a list", count);
  }
  std::vector<int32_t> ends{0};
  for (const Group& group : groups) ends.push_back(static_cast<int32_t>(group.end - first));
  const auto offsets = arrow::Buffer::FromVector(std::move(ends));

  const SchemaPtr schema = schema_of_lists(*table.schema());
  arrow::ArrayVector arrays = table.slice(first, count)->columns();
  for (int position = 0; auto& array : arrays) {
    array = std::make_shared<arrow::ListArray>(schema->field(position++)->type(),
                                               std::ssize(groups), offsets, array);
  }
  return arrow::RecordBatch::Make(schema, std::ssize(groups), std::move(arrays));
}

}  // namespace feedmill
