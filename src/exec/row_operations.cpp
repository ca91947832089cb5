#include "exec/row_operations.h"

#include <arrow/array/array_primitive.h>
#include <arrow/array/concatenate.h>
#include <arrow/buffer.h>
#include <arrow/record_batch.h>
#include <arrow/type.h>

#include <algorithm>

#include "base/arrow_status.h"
#include "base/fail.h"
#include "ops/column_views.h"
#include "ops/distinct.h"
#include "ops/grouping.h"
#include "ops/sort.h"
#include "table/conversion.h"

namespace feedmill {
namespace {

std::shared_ptr<arrow::RecordBatch> batch_of_rows(const RowIndex& rows) {
  std::shared_ptr<arrow::Buffer> values = rows.buffer();
  if (values == nullptr) {
    std::vector<int64_t> list(rows.size());
    for (int64_t position = 0; position < rows.size(); ++position) list[position] = rows[position];
    values = arrow::Buffer::FromVector(std::move(list));
  }
  return arrow::RecordBatch::Make(arrow::schema({arrow::field("indices", arrow::uint64())}),
                                  rows.size(),
                                  {std::make_shared<arrow::UInt64Array>(rows.size(), values)});
}

RowIndex rows_of_array(const arrow::ArrayData& array) {
  if (array.length == 0) return RowIndex::range(0, 0);
  constexpr int64_t kWidth = sizeof(int64_t);
  return RowIndex::list(
      arrow::SliceBuffer(array.buffers[1], array.offset * kWidth, array.length * kWidth));
}

/// The rows that `find` gives, kept as a step's result.
RowIndex kept_rows(const Recipe& recipe, const Destination& destination,
                   const std::function<RowIndex()>& find) {
  const Step step(destination, recipe.key());
  auto units = step.find_result(recipe);
  if (!units) {
    const auto batch = batch_of_rows(find());
    Step::Writer writer(step);
    const Unit unit = writer.put(recipe.key(), batch);
    writer.seal();
    units = step.publish(recipe, {unit});
  }
  return rows_of_array(*step.read(units->front())->column_data(0));
}

Recipe recipe_for(std::string_view operation, const Table& input) {
  Recipe recipe(operation, 1);
  recipe.add("input", input.origin().fingerprint);
  return recipe;
}

Table key_columns(const Table& table, const std::vector<std::string>& columns) {
  if (columns.empty() && !table.columns().empty()) {
    fail(ErrorKind::kInvalidArgument, "name at least one column to compare the rows by");
  }
  return select_columns(table, columns);
}

Table batch_groups(const Table& table, const std::vector<Group>& groups, const Recipe& recipe,
                   const Destination& destination) {
  // A unit ends with the group that reaches the end of one of the table's units, or at a gap.
  const std::vector<int64_t> cuts = table.cut_into_units();
  std::vector<std::span<const Group>> units;
  for (size_t first = 0, end = 1; first < groups.size(); first = end++) {
    const int64_t cut = *std::ranges::upper_bound(cuts, groups[first].first);
    while (end < groups.size() && groups[end].first == groups[end - 1].end &&
           groups[end].end <= cut) {
      ++end;
    }
    units.push_back(std::span(groups).subspan(first, end - first));
  }
  return build_table(
      recipe, destination, "Batching", schema_of_lists(*table.schema()), units.size(),
      [&](size_t unit) { return nest_groups(table, units[unit]); }, hash_bytes(bytes_of(cuts)));
}

}  // namespace

RowIndex sort_order(const Table& table, const SortOrder& order, const Destination& destination) {
  if (order.columns.empty()) fail(ErrorKind::kInvalidArgument, "name a column to sort by");
  Recipe recipe = recipe_for("sort", table);
  for (const auto& [column, descending] : order.columns) {
    recipe.add(descending ? "descending" : "ascending", column);
  }
  recipe.add("nulls", order.nulls_first ? "first" : "last");
  return kept_rows(recipe, destination, [&] { return sorted_rows(table, order); });
}

Table drop_duplicates(const Table& table, const std::vector<std::string>& columns,
                      const Destination& destination) {
  const Table keys = key_columns(table, columns);
  return table.select_rows(kept_rows(recipe_for("drop_duplicates", keys), destination,
                                     [&] { return first_occurrences(keys); }));
}

Table materialize(const Table& table, const SchemaPtr& schema, const Destination& destination) {
  if (!std::ranges::is_permutation(schema->field_names(), table.schema()->field_names())) {
    fail(ErrorKind::kInvalidArgument, "the features must name the dataset's columns and no others");
  }
  Recipe recipe("flatten_indices", 1);
  recipe.add("features", features_json(*schema));
  for (const FieldPtr& field : schema->fields()) {
    if (!field->nullable()) recipe.add("not nullable", field->name());
  }
  const bool converts = !schema->Equals(*table.schema(), /*check_metadata=*/true);
  const auto copy = [&](const std::shared_ptr<arrow::RecordBatch>& batch) {
    arrow::ArrayVector arrays = (converts ? conform(*batch, schema) : batch)->columns();
    for (int position = 0; auto& array : arrays) {
      if (const FieldPtr& field = schema->field(position++);
          !field->nullable() && array->null_count() > 0) {
        fail(ErrorKind::kBadData, "column '{}' has nulls, which were disabled", field->name());
      }
      // Consecutive rows still share the input's memory, which may be a file's.
      if (destination.mode == Destination::Mode::kMemory)
        array = check(arrow::Concatenate({array}));
    }
    return arrow::RecordBatch::Make(schema, batch->num_rows(), std::move(arrays));
  };
  return transform_table(table, recipe, destination, "Flattening the indices", schema, copy);
}

Table batch_by_size(const Table& table, int64_t size, bool drop_short, int64_t shards,
                    const Destination& destination) {
  if (shards < 1) fail(ErrorKind::kInvalidArgument, "num_proc must be positive, not {}", shards);
  Recipe recipe = recipe_for("batch", table);
  recipe.add("batch_size", std::to_string(size))
      .add("drop_last_batch", drop_short ? "yes" : "no")
      .add("num_proc", std::to_string(shards));
  return batch_groups(table, groups_of_size(table.num_rows(), size, drop_short, shards), recipe,
                      destination);
}

Table batch_by_columns(const Table& table, const std::vector<std::string>& columns,
                       const Destination& destination) {
  Recipe recipe = recipe_for("batch", table);
  for (const std::string& column : columns) recipe.add("by_column", column);
  return batch_groups(table, groups_of_equal_rows(key_columns(table, columns)), recipe,
                      destination);
}

Table table_of_rows(const RowIndex& rows) {
  const auto batch = batch_of_rows(rows);
  return Table::in_memory(batch->schema(), {batch});
}

RowIndex rows_of_table(const Table& table) {
  if (table.columns().size() == 1) {
    const auto values = table.columns().front()->slice(0, table.num_rows());
    const bool is_wide = arrow::is_integer(values->type_id()) && values->type()->bit_width() == 64;
    if (is_wide && values->null_count() == 0) return rows_of_array(*values->data());
  }
  fail(ErrorKind::kBadData, "a file of indices must hold one column of 64-bit integers");
}

}  // namespace feedmill
