#include "ops/column_views.h"

#include <arrow/array/array_nested.h>
#include <arrow/array/util.h>
#include <arrow/type.h>

#include <algorithm>
#include <numeric>

#include "base/arrow_status.h"
#include "base/fail.h"
#include "table/columns.h"

namespace feedmill {
namespace {

constexpr int64_t kNullChunkRows = 4096;

void append_flat(const FieldPtr& field, const ColumnPtr& column, int levels,
                 arrow::FieldVector& fields, std::vector<ColumnPtr>& columns) {
  if (levels <= 0 || field->type()->id() != arrow::Type::STRUCT) {
    fields.push_back(field);
    columns.push_back(column);
    return;
  }
  for (int position = 0; const FieldPtr& child : field->type()->fields()) {
    append_flat(child->WithName(field->name() + "." + child->name())->WithNullable(true),
                struct_field(column, position++), levels - 1, fields, columns);
  }
}

}  // namespace

Table select_columns(const Table& table, const std::vector<std::string>& names) {
  std::vector<int> positions;
  positions.reserve(names.size());
  for (const std::string& name : names) positions.push_back(table.column_index(name));
  return table.select_columns(positions);
}

Table remove_columns(const Table& table, const std::vector<std::string>& names) {
  std::vector<int> positions(table.columns().size());
  std::iota(positions.begin(), positions.end(), 0);
  for (const std::string& name : names) std::erase(positions, table.column_index(name));
  return table.select_columns(positions);
}

Table rename_columns(const Table& table, const std::map<std::string, std::string>& new_names) {
  arrow::FieldVector fields = table.schema()->fields();
  Key operation("rename columns");
  for (const auto& [name, new_name] : new_names) {
    FieldPtr& field = fields[table.column_index(name)];
    if (new_name.empty()) {
      fail(ErrorKind::kInvalidArgument, "the new name for column '{}' is empty", name);
    }
    field = field->WithName(new_name);
    operation.text(name).text(new_name);
  }
  return {arrow::schema(std::move(fields)), table.columns(), table.origin().then(operation)};
}

Table replace_column(const Table& table, int position, const Table& replacement) {
  std::vector<ColumnPtr> columns = table.columns();
  columns[position] = replacement.columns().front();
  return {check(table.schema()->SetField(position, replacement.schema()->field(0))),
          std::move(columns),
          joint_origin(Key("replace column").number(position), {table, replacement})};
}

Table flatten_structs(const Table& table, int levels) {
  arrow::FieldVector fields;
  std::vector<ColumnPtr> columns;
  for (int position = 0; const ColumnPtr& column : table.columns()) {
    append_flat(table.schema()->field(position++), column, levels, fields, columns);
  }
  return {arrow::schema(std::move(fields)), std::move(columns),
          table.origin().then(Key("flatten structs").number(levels))};
}

Table join_columns(const std::vector<Table>& tables) {
  arrow::FieldVector fields;
  std::vector<ColumnPtr> columns;
  for (const Table& table : tables) {
    std::ranges::copy(table.schema()->fields(), std::back_inserter(fields));
    std::ranges::copy(table.columns(), std::back_inserter(columns));
  }
  return {arrow::schema(std::move(fields)), std::move(columns),
          joint_origin(Key("join columns"), tables)};
}

Origin joint_origin(Key operation, const std::vector<Table>& tables) {
  Path cache;
  for (const Table& table : tables) {
    operation.digest(table.origin().fingerprint);
    if (cache.empty()) cache = table.origin().cache;
  }
  return {operation.finish(), cache};
}

ColumnPtr map_arrays(const ColumnPtr& column, const std::shared_ptr<arrow::DataType>& type,
                     const ArrayFunction& function) {
  if (const auto* view = dynamic_cast<const IndexedColumn*>(column.get())) {
    return std::make_shared<IndexedColumn>(map_arrays(view->base(), type, function), view->rows());
  }
  if (const auto* joined = dynamic_cast<const JoinedColumn*>(column.get())) {
    std::vector<ColumnPtr> parts = joined->parts();
    for (ColumnPtr& part : parts) part = map_arrays(part, type, function);
    return std::make_shared<JoinedColumn>(type, parts);
  }
  arrow::ArrayVector arrays;
  column->for_each_run(0, column->size(), [&](const Run& run) {
    arrays.push_back(function(*arrow::MakeArray(run.data->Slice(run.first, run.count))));
  });
  return std::make_shared<ArrayColumn>(type, arrays);
}

ColumnPtr struct_field(const ColumnPtr& column, int field) {
  return map_arrays(
      column, column->type()->field(field)->type(), [field](const arrow::Array& array) {
        return check(static_cast<const arrow::StructArray&>(array).GetFlattenedField(field));
      });
}

ColumnPtr null_column(const std::shared_ptr<arrow::DataType>& type, int64_t size) {
  const auto nulls = check(arrow::MakeArrayOfNull(type, std::min(size, kNullChunkRows)));
  arrow::ArrayVector chunks(size / kNullChunkRows, nulls);
  if (size % kNullChunkRows != 0) chunks.push_back(nulls->Slice(0, size % kNullChunkRows));
  return std::make_shared<ArrayColumn>(type, chunks);
}

}  // namespace feedmill
