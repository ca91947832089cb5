#include "exec/label_operations.h"

#include <arrow/record_batch.h>
#include <arrow/type.h>

#include "ops/column_views.h"

namespace feedmill {
namespace {

template <class Transform>
Table transform_column(const Table& table, const FieldPtr& field, Recipe recipe,
                       const Destination& destination, const Transform& transform) {
  const int position = table.column_index(field->name());
  const SchemaPtr schema = arrow::schema({field});
  recipe.add("features", features_json(*schema));
  const auto transform_batch = [&](const std::shared_ptr<arrow::RecordBatch>& batch) {
    return arrow::RecordBatch::Make(schema, batch->num_rows(), {transform(batch->column(0))});
  };
  return replace_column(table, position,
                        transform_table(table.select_columns({position}), std::move(recipe),
                                        destination, "Labelling", schema, transform_batch));
}

}  // namespace

Table encode_labels(const Table& table, const FieldPtr& field, const Table& values,
                    const std::vector<Label>& labels, const Destination& destination) {
  Key key("labels");
  for (const Label& label : labels) key.number(label.value_or(-1));
  Recipe recipe("class_encode_column", 1);
  recipe.add("values", values.origin().fingerprint).add("labels", key.finish());
  const LabelEncoder encoder(values, labels);
  return transform_column(table, field, std::move(recipe), destination,
                          [&](const auto& array) { return encoder.encode(*array); });
}

Table change_labels(const Table& table, const FieldPtr& field,
                    const std::vector<Relabeling>& classes, const Destination& destination) {
  Key key("labels");
  for (const Relabeling& change : classes) key.number(change.label.value_or(-1));
  Recipe recipe("align_labels_with_mapping", 1);
  recipe.add("labels", key.finish());
  return transform_column(table, field, std::move(recipe), destination, [&](const auto& array) {
    return relabel(array, field->type(), classes);
  });
}

}  // namespace feedmill
