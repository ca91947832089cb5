#include "exec/concatenate.h"

#include <arrow/type.h>

#include "ops/alignment.h"
#include "ops/column_views.h"
#include "table/columns.h"
#include "table/conversion.h"

namespace feedmill {
namespace {

Table converted_column(const Table& table, int position, const FieldPtr& field,
                       const Destination& destination) {
  const SchemaPtr schema = arrow::schema({field});
  Recipe recipe("align", 1);
  recipe.add("features", features_json(*schema)).add("type", field->type()->ToString());
  return transform_table(table.select_columns({position}), recipe, destination, "Aligning features",
                         schema, [&](const auto& batch) { return conform(*batch, schema); });
}

ColumnPtr aligned_column(const Table& table, const FieldPtr& field,
                         const Destination& destination) {
  const int position = table.schema()->GetFieldIndex(field->name());
  if (position < 0) return null_column(field->type(), table.num_rows());
  const ColumnPtr& column = table.columns()[position];
  if (column->type()->Equals(field->type())) return column;
  if (column->type()->id() == arrow::Type::NA) return null_column(field->type(), column->size());
  return converted_column(table, position, field, destination).columns().front();
}

}  // namespace

Table concatenate_rows(const std::vector<Table>& tables, const Destination& destination) {
  SchemaPtr schema = tables.at(0).schema();
  for (const Table& table : tables) schema = align_schemas(schema, table.schema());
  std::vector<ColumnPtr> columns;
  for (const FieldPtr& field : schema->fields()) {
    std::vector<ColumnPtr> parts;
    parts.reserve(tables.size());
    for (const Table& table : tables) parts.push_back(aligned_column(table, field, destination));
    columns.push_back(std::make_shared<JoinedColumn>(field->type(), parts));
  }
  return {schema, std::move(columns), joint_origin(Key("concatenate rows"), tables)};
}

Table append_rows(const Table& table, const Table& rows, const Destination& destination) {
  Table fitted = rows;
  for (int position = 0; position < rows.schema()->num_fields(); ++position) {
    const FieldPtr& field = rows.schema()->field(position);
    const FieldPtr wanted = table.schema()->GetFieldByName(field->name());
    if (!wanted) continue;
    const FieldPtr aligned = align_fields(wanted, field);
    fitted = replace_column(
        fitted, position,
        converted_column(rows, position, aligned ? aligned : wanted, Destination::of(rows)));
  }
  return concatenate_rows({table, fitted}, destination);
}

}  // namespace feedmill
