#pragma once

#include <arrow/type_fwd.h>

#include <memory>
#include <string>
#include <string_view>

// Features: the column types of `datasets`, in the JSON of its dataset_info.json.
//
// Inside feedmill a feature is an Arrow field. What the Arrow type does not tell stands in the
// metadata of the field that it is about, at any depth, under kFeatureKey, as the feature's JSON:
// a ClassLabel on an int64 field, Json on a string field, ArrayND on nested lists, a Translation
// on a struct. The types themselves are never those of Arrow's extensions for these features.

namespace feedmill {

constexpr std::string_view kFeatureKey = "feedmill.feature";

using FieldPtr = std::shared_ptr<arrow::Field>;
using SchemaPtr = std::shared_ptr<arrow::Schema>;

/// The `_type` of the field's own feature if its metadata has one ("ClassLabel", "Json",
/// "Array2D" ...), else empty.
std::string feature_kind(const arrow::Field& field);
/// A field of JSON texts, whose values are the parsed texts.
FieldPtr json_field(const std::string& name);

FieldPtr field_from_feature(const std::string& name, std::string_view feature_json);
std::string feature_json(const arrow::Field& field);
SchemaPtr schema_from_features(std::string_view features_json);
std::string features_json(const arrow::Schema& schema);

/// A schema from outside (a file, pyarrow) in our form: features are read from its "huggingface"
/// metadata and extension types. Layouts stay as they are, so retype() can apply it with no copy.
SchemaPtr import_schema(const arrow::Schema& schema);
/// The reverse: the schema that `datasets` would write, with its metadata and extension names.
SchemaPtr export_schema(const arrow::Schema& schema);
/// The same buffers under another schema of the same layout.
std::shared_ptr<arrow::RecordBatch> retype(const arrow::RecordBatch& batch,
                                           const SchemaPtr& schema);

}  // namespace feedmill
