// The part of features.h that passes schemas to and from other libraries.

#include <arrow/extension/json.h>
#include <arrow/record_batch.h>
#include <arrow/util/key_value_metadata.h>
#include <fmt/format.h>
#include <simdjson.h>

#include "base/fail.h"
#include "table/arrays.h"
#include "table/dtypes.h"
#include "table/feature_details.h"
#include "table/features.h"

namespace feedmill {
namespace {

using arrow::Type;

constexpr std::string_view kSchemaKey = "huggingface";
constexpr std::string_view kArrayPrefix = "datasets.features.features.";
constexpr std::string_view kArraySuffix = "ExtensionType";

/// An extension type. Arrow leaves one that is not registered in the metadata of its field.
struct Extension {
  static constexpr const char* kNameKey = "ARROW:extension:name";
  static constexpr const char* kArgumentsKey = "ARROW:extension:metadata";

  static Extension of(const arrow::Field& field) {
    if (field.type()->id() == Type::EXTENSION) {
      const auto& type = static_cast<const arrow::ExtensionType&>(*field.type());
      return {type.extension_name(), type.Serialize()};
    }
    if (!field.metadata()) return {};
    return {field.metadata()->Get(kNameKey).ValueOr(""),
            field.metadata()->Get(kArgumentsKey).ValueOr("")};
  }

  std::shared_ptr<arrow::KeyValueMetadata> metadata() const {
    if (name.empty()) return nullptr;
    return arrow::key_value_metadata({kNameKey, kArgumentsKey}, {name, arguments});
  }

  std::string name;
  std::string arguments;
};

/// A list, struct or map of the same layout with each child changed, and named as Arrow does by
/// default. Any other type as it is.
TypePtr map_children(const TypePtr& type, FieldPtr (*change)(const arrow::Field&)) {
  const auto item = [&] { return change(*type->field(0))->WithName("item"); };
  switch (type->id()) {
    case Type::LIST:
      return arrow::list(item());
    case Type::LARGE_LIST:
      return arrow::large_list(item());
    case Type::FIXED_SIZE_LIST:
      return arrow::fixed_size_list(item(),
                                    static_cast<arrow::FixedSizeListType&>(*type).list_size());
    case Type::MAP: {
      const auto& map = static_cast<const arrow::MapType&>(*type);
      return std::make_shared<arrow::MapType>(
          change(*map.key_field())->WithName("key")->WithNullable(false),
          change(*map.item_field())->WithName("value"), map.keys_sorted());
    }
    case Type::STRUCT: {
      arrow::FieldVector members = type->fields();
      for (FieldPtr& member : members) member = change(*member);
      return arrow::struct_(members);
    }
    default:
      return type;
  }
}

/// The field with a feature that a file claims for it. Tools keep metadata that is no longer true,
/// so a claim that is unknown or does not fit the type is passed over.
FieldPtr with_claim(const FieldPtr& field, std::string_view feature) {
  try {
    FieldPtr claimed = field_from_feature(field->name(), feature);
    if (claimed->type()->Equals(*field->type())) return claimed;
  } catch (const Error&) {
    return field;
  }
  return field;
}

/// The feature of an ArrayND extension, whose arguments are `[shape, dtype]`.
std::string array_feature(const Extension& extension) {
  const std::string& arguments = extension.arguments;
  const size_t comma = arguments.find(',', arguments.find(']'));
  if (comma == std::string::npos) return {};
  return fmt::format(R"({{"shape":{},"dtype":{},"_type":"{}"}})", arguments.substr(1, comma - 1),
                     arguments.substr(comma + 1, arguments.size() - comma - 2),
                     extension.name.substr(kArrayPrefix.size(), std::size("Array2D") - 1));
}

FieldPtr import_field(const arrow::Field& field) {
  const Extension extension = Extension::of(field);
  const bool is_typed = field.type()->id() == Type::EXTENSION;
  const TypePtr storage = is_typed ? unwrap(*field.type()) : field.type();
  if (extension.name == "arrow.json" && is_text(storage->id())) {
    return json_field(field.name())->WithType(storage);
  }
  const FieldPtr plain = arrow::field(field.name(), map_children(storage, import_field));
  if (extension.name.starts_with(kArrayPrefix)) return with_claim(plain, array_feature(extension));
  if (is_typed) return arrow::field(field.name(), field.type());
  if (field.metadata() && field.metadata()->Contains(kFeatureKey)) {
    return with_claim(plain, *field.metadata()->Get(kFeatureKey));
  }
  return plain->WithMetadata(extension.metadata());
}

Extension array_extension(const arrow::Field& field) {
  std::vector<std::string> shape;
  TypePtr type = field.type();
  for (const int64_t size : array_shape(field)) {
    shape.push_back(size < 0 ? "null" : std::to_string(size));
    type = type->field(0)->type();
  }
  return {fmt::format("{}{}{}", kArrayPrefix, feature_kind(field), kArraySuffix),
          fmt::format(R"([[{}], "{}"])", fmt::join(shape, ", "), dtype_name(*type).value())};
}

FieldPtr export_field(const arrow::Field& field) {
  const std::string kind = feature_kind(field);
  if (kind == "Json") return arrow::field(field.name(), arrow::extension::json(field.type()));
  if (field.type()->id() == Type::EXTENSION) return arrow::field(field.name(), field.type());
  const Extension extension = is_array(kind) ? array_extension(field) : Extension::of(field);
  return arrow::field(field.name(), map_children(field.type(), export_field), extension.metadata());
}

}  // namespace

SchemaPtr import_schema(const arrow::Schema& schema) {
  const std::string info = schema.metadata() ? schema.metadata()->Get(kSchemaKey).ValueOr("") : "";
  simdjson::dom::parser parser;
  const auto features = parser.parse(info)["info"]["features"];
  arrow::FieldVector fields = schema.fields();
  for (FieldPtr& field : fields) {
    field = import_field(*field);
    if (simdjson::dom::element claim; features[field->name()].get(claim) == simdjson::SUCCESS) {
      field = with_claim(field, simdjson::minify(claim));
    }
  }
  return arrow::schema(std::move(fields));
}

SchemaPtr export_schema(const arrow::Schema& schema) {
  arrow::FieldVector fields = schema.fields();
  for (FieldPtr& field : fields) field = export_field(*field);
  const std::string info = fmt::format(R"({{"info":{{"features":{}}}}})", features_json(schema));
  return arrow::schema(std::move(fields),
                       arrow::key_value_metadata({std::string(kSchemaKey)}, {info}));
}

std::shared_ptr<arrow::RecordBatch> retype(const arrow::RecordBatch& batch,
                                           const SchemaPtr& schema) {
  arrow::ArrayDataVector columns = batch.column_data();
  for (int column = 0; column < schema->num_fields(); ++column) {
    columns.at(column) = with_type(*columns.at(column), schema->field(column)->type());
  }
  return arrow::RecordBatch::Make(schema, batch.num_rows(), std::move(columns));
}

}  // namespace feedmill
