#include "exec/cast.h"

#include <arrow/record_batch.h>
#include <arrow/type.h>

#include "base/job.h"
#include "table/conversion.h"
#include "table/feature_details.h"

namespace feedmill {
namespace {

constexpr std::string_view kStage = "Casting";

/// Whether only the column's own feature changes, and with it no stored value.
bool keeps_values(const arrow::Field& from, const arrow::Field& to) {
  return from.type()->Equals(*to.type(), /*check_metadata=*/true) &&
         (feature_kind(to) != "Json" || feature_kind(from) == "Json");
}

/// Fails if a value of the one column does not suit its new feature.
void check_values(const Table& column, const FieldPtr& field) {
  const std::vector<int64_t> starts = column.cut_into_units();
  Job job(kStage, "rows", column.num_rows());
  job.for_each(starts.size() - 1, [&](size_t unit) {
    const int64_t rows = starts[unit + 1] - starts[unit];
    conform(*column.slice(starts[unit], rows), arrow::schema({field}));
    job.advance(rows);
  });
}

}  // namespace

Table cast_table(const Table& table, const SchemaPtr& schema, const Destination& destination) {
  std::vector<ColumnPtr> columns;
  std::vector<int> changed;
  arrow::FieldVector changed_fields;
  for (const FieldPtr& field : schema->fields()) {
    const int source = table.column_index(field->name());
    const arrow::Field& from = *table.schema()->field(source);
    if (!keeps_values(from, *field)) {
      columns.emplace_back();
      changed.push_back(source);
      changed_fields.push_back(field);
      continue;
    }
    const std::string kind = feature_kind(*field);
    if (!same_feature(from, *field) && (kind == "ClassLabel" || is_array(kind))) {
      check_values(table.select_columns({source}), field);
    }
    columns.push_back(table.columns()[source]);
  }
  if (!changed.empty()) {
    const SchemaPtr target = arrow::schema(changed_fields);
    const Table converted = transform_table(
        table.select_columns(changed), Recipe("cast", 1).add("features", features_json(*target)),
        destination, kStage, target,
        [&](const auto& batch) { return conform(*batch, target, Strings::kJsonTexts); });
    auto next = converted.columns().begin();
    for (ColumnPtr& column : columns) {
      if (!column) column = *next++;
    }
  }
  return {schema, std::move(columns),
          table.origin().then(Key("cast").text(features_json(*schema)))};
}

}  // namespace feedmill
