#include "table/features.h"

#include <arrow/buffer.h>
#include <arrow/io/memory.h>
#include <arrow/ipc/dictionary.h>
#include <arrow/ipc/reader.h>
#include <arrow/ipc/writer.h>
#include <arrow/type.h>
#include <arrow/util/key_value_metadata.h>
#include <arrow/util/string.h>
#include <fmt/format.h>
#include <simdjson.h>

#include <charconv>
#include <map>
#include <numeric>

#include "base/arrow_status.h"
#include "base/fail.h"
#include "table/arrays.h"
#include "table/dtypes.h"
#include "table/feature_details.h"
#include "table/json_text.h"

namespace feedmill {
namespace {

using simdjson::dom::element;

/// The `id` of a feature that has no other metadata.
constexpr std::string_view kIdKey = "feedmill.id";
/// What stands before the kind, which is the last member of the JSON under kFeatureKey.
constexpr std::string_view kKindStart = R"("_type":")";

/// Keeps its parser, in which the elements live.
class Parsed {
 public:
  explicit Parsed(std::string_view text) {
    if (parser_.parse(simdjson::padded_string(text)).get(root_) != simdjson::SUCCESS) {
      fail(ErrorKind::kInvalidArgument, "features are not valid JSON: {:.200}", text);
    }
  }
  element root() const { return root_; }

 private:
  simdjson::dom::parser parser_;
  element root_;
};

template <class T>
std::optional<T> find(element feature, std::string_view key) {
  T value;
  if (feature[key].get(value) != simdjson::SUCCESS) return std::nullopt;
  return value;
}

template <class T>
T require(element feature, std::string_view key) {
  if (const std::optional<T> value = find<T>(feature, key)) return *value;
  fail(ErrorKind::kInvalidArgument, "the feature {:.200} lacks a valid '{}'",
       simdjson::minify(feature), key);
}

std::string metadata_value(const arrow::Field& field, std::string_view key) {
  const int index = field.metadata() ? field.metadata()->FindKey(key) : -1;
  return index < 0 ? std::string() : field.metadata()->value(index);
}

FieldPtr field_with(const std::string& name, TypePtr type, std::string_view key,
                    std::string value) {
  return arrow::field(name, std::move(type),
                      arrow::key_value_metadata({std::string(key)}, {std::move(value)}));
}

/// One spelling for each feature, whichever version of `datasets` wrote it.
std::string canonical_json(element feature, std::string_view kind) {
  std::map<std::string_view, std::string> members;
  for (const auto [key, value] : simdjson::dom::object(feature)) {
    if (key != "_type" && !value.is_null()) members[key] = simdjson::minify(value);
  }
  if (find<bool>(feature, "decode") == true) members.erase("decode");
  if (kind == "ClassLabel") {
    if (!find<simdjson::dom::array>(feature, "names")) {
      std::vector<uint64_t> labels(require<uint64_t>(feature, "num_classes"));
      std::iota(labels.begin(), labels.end(), 0);
      members["names"] =
          labels.empty() ? "[]" : fmt::format(R"(["{}"])", fmt::join(labels, R"(",")"));
    }
    members.erase("num_classes");
    members.erase("names_file");
  }
  std::string json = "{";
  for (const auto& [key, value] : members) json += fmt::format("{}:{},", json_string(key), value);
  return fmt::format("{}{}{}\"}}", json, kKindStart, kind);
}

std::vector<int64_t> read_shape(element feature, std::string_view kind) {
  std::vector<int64_t> shape;
  bool valid = true;
  for (const element entry : require<simdjson::dom::array>(feature, "shape")) {
    int64_t size = -1;
    valid &= entry.is_null() ? shape.empty() : entry.get(size) == simdjson::SUCCESS && size >= 0;
    shape.push_back(size);
  }
  if (!valid || std::ssize(shape) != kind[5] - '0') {
    fail(ErrorKind::kInvalidArgument,
         "the shape of an {} has {} sizes, of which only the first may be None", kind, kind[5]);
  }
  return shape;
}

/// The type of a feature that needs metadata.
TypePtr storage_type(element feature, std::string_view kind) {
  if (kind == "ClassLabel") return arrow::int64();
  if (kind == "Json") return arrow::utf8();
  if (is_media(kind)) return arrow::struct_({{"bytes", arrow::binary()}, {"path", arrow::utf8()}});
  if (is_array(kind)) {
    TypePtr type = parse_dtype(require<std::string_view>(feature, "dtype"));
    for (size_t rank = read_shape(feature, kind).size(); rank > 0; --rank) type = arrow::list(type);
    return type;
  }
  if (kind == "TranslationVariableLanguages") {
    const TypePtr texts = arrow::list(arrow::utf8());
    return arrow::struct_({{"language", texts}, {"translation", texts}});
  }
  if (kind != "Translation") fail(ErrorKind::kInvalidArgument, "there is no feature '{}'", kind);
  arrow::FieldVector languages;
  for (const element language : require<simdjson::dom::array>(feature, "languages")) {
    if (!language.is_string()) fail(ErrorKind::kInvalidArgument, "a language must be a string");
    languages.push_back(arrow::field(std::string(language.get_string().value()), arrow::utf8()));
  }
  std::ranges::sort(languages, {}, &arrow::Field::name);
  return arrow::struct_(languages);
}

// A type that `datasets` has no feature for is an ArrowType, which holds it as an IPC schema.

std::string encode_type(const TypePtr& type) {
  const auto bytes = check(arrow::ipc::SerializeSchema(arrow::Schema({arrow::field("", type)})));
  return arrow::HexEncode(bytes->data(), static_cast<size_t>(bytes->size()));
}

TypePtr decode_type(std::string_view hex) {
  const std::shared_ptr<arrow::Buffer> bytes = check(arrow::AllocateBuffer(std::ssize(hex) / 2));
  check(arrow::ParseHexValues(hex, bytes->mutable_data()));
  arrow::io::BufferReader reader(bytes);
  arrow::ipc::DictionaryMemo dictionaries;
  return check(arrow::ipc::ReadSchema(&reader, &dictionaries))->fields().at(0)->type();
}

FieldPtr read_field(const std::string& name, element feature);

arrow::FieldVector read_members(element features) {
  if (!features.is_object()) {
    fail(ErrorKind::kInvalidArgument, "{:.200} is not a feature", simdjson::minify(features));
  }
  arrow::FieldVector fields;
  for (const auto [name, feature] : simdjson::dom::object(features)) {
    fields.push_back(read_field(std::string(name), feature));
  }
  return fields;
}

TypePtr read_list(element feature, std::string_view kind) {
  const FieldPtr item = read_field("item", require<element>(feature, "feature"));
  if (kind == "LargeList") return arrow::large_list(item);
  const int64_t length = find<int64_t>(feature, "length").value_or(-1);
  if (!std::in_range<int32_t>(length)) fail(ErrorKind::kInvalidArgument, "a List is too long");
  const auto list_of = [&](const FieldPtr& field) {
    return length < 0 ? arrow::list(field)
                      : arrow::fixed_size_list(field, static_cast<int32_t>(length));
  };
  // The old Sequence of a struct is a struct of lists.
  arrow::FieldVector members = item->type()->fields();
  if (kind != "Sequence" || item->type()->id() != arrow::Type::STRUCT ||
      !feature_kind(*item).empty()) {
    return list_of(item);
  }
  for (FieldPtr& member : members) {
    member = arrow::field(member->name(), list_of(member->WithName("item")));
  }
  return arrow::struct_(members);
}

FieldPtr read_field(const std::string& name, element feature) {
  if (element item; feature.at(0).get(item) == simdjson::SUCCESS) {
    return arrow::field(name, arrow::list(read_field("item", item)));
  }
  const std::optional<std::string_view> kind = find<std::string_view>(feature, "_type");
  if (!kind) return arrow::field(name, arrow::struct_(read_members(feature)));
  TypePtr type;
  if (kind == "Value") {
    type = parse_dtype(require<std::string_view>(feature, "dtype"));
  } else if (kind == "List" || kind == "LargeList" || kind == "Sequence") {
    type = read_list(feature, *kind);
  } else if (kind == "ArrowType") {
    type = decode_type(require<std::string_view>(feature, "schema"));
  } else {
    type = storage_type(feature, *kind);
    return field_with(name, type, kFeatureKey, canonical_json(feature, *kind));
  }
  const std::optional<std::string_view> id = find<std::string_view>(feature, "id");
  return id ? field_with(name, type, kIdKey, std::string(*id)) : arrow::field(name, type);
}

bool has_dictionary(const arrow::DataType& type) {
  return type.id() == arrow::Type::DICTIONARY ||
         std::ranges::any_of(type.fields(),
                             [](auto& child) { return has_dictionary(*child->type()); });
}

std::string members_json(const arrow::FieldVector& fields) {
  std::vector<std::string> members;
  members.reserve(fields.size());
  for (const FieldPtr& field : fields) {
    members.push_back(json_string(field->name()) + ':' + feature_json(*field));
  }
  return fmt::format("{{{}}}", fmt::join(members, ","));
}

}  // namespace

std::string feature_kind(const arrow::Field& field) {
  const int index = field.metadata() ? field.metadata()->FindKey(kFeatureKey) : -1;
  if (index < 0) return {};
  const std::string& json = field.metadata()->value(index);
  // Spares parsing what may be thousands of class names.
  if (const size_t last = json.rfind(kKindStart); last != std::string::npos) {
    const size_t start = last + kKindStart.size();
    return json.substr(start, json.find('"', start) - start);
  }
  return std::string(require<std::string_view>(Parsed(json).root(), "_type"));
}

FieldPtr json_field(const std::string& name) {
  return field_with(name, arrow::utf8(), kFeatureKey, R"({"_type":"Json"})");
}

FieldPtr field_from_feature(const std::string& name, std::string_view feature_json) {
  return read_field(name, Parsed(feature_json).root());
}

std::string feature_json(const arrow::Field& field) {
  using arrow::Type;
  if (std::string own = metadata_value(field, kFeatureKey); !own.empty()) return own;
  const TypePtr& type = field.type();
  const auto finish = [&](const std::string& members, std::string_view kind) {
    const std::string id = metadata_value(field, kIdKey);
    return fmt::format(R"({{{},{}"_type":"{}"}})", members,
                       id.empty() ? "" : R"("id":)" + json_string(id) + ',', kind);
  };
  if (type->id() == Type::DICTIONARY) return feature_json(*field.WithType(unwrap(*type)));
  if (type->id() == Type::STRUCT) return members_json(type->fields());
  if (arrow::is_list(type->id())) {
    std::string members = R"("feature":)" + feature_json(*type->field(0));
    if (type->id() == Type::FIXED_SIZE_LIST) {
      members += fmt::format(R"(,"length":{})",
                             static_cast<const arrow::FixedSizeListType&>(*type).list_size());
    }
    return finish(members, type->id() == Type::LARGE_LIST ? "LargeList" : "List");
  }
  if (const auto dtype = dtype_name(*type)) {
    return finish(R"("dtype":)" + json_string(*dtype), "Value");
  }
  return finish(
      fmt::format(R"("dtype":{},"schema":"{}")", json_string(type->ToString()), encode_type(type)),
      "ArrowType");
}

SchemaPtr schema_from_features(std::string_view features_json) {
  return arrow::schema(read_members(Parsed(features_json).root()));
}

std::string features_json(const arrow::Schema& schema) { return members_json(schema.fields()); }

bool same_feature(const arrow::Field& first, const arrow::Field& second) {
  return first.type()->Equals(*second.type(), /*check_metadata=*/true) &&
         metadata_value(first, kFeatureKey) == metadata_value(second, kFeatureKey);
}

FieldPtr decoded_field(const FieldPtr& field) {
  return has_dictionary(*field->type()) ? field_from_feature(field->name(), feature_json(*field))
                                        : field;
}

bool is_media(std::string_view kind) {
  return kind == "Image" || kind == "Audio" || kind == "Video" || kind == "Pdf" ||
         kind == "Nifti" || kind == "Mesh" || kind == "BioSequence" || kind == "BioStructure";
}

bool is_array(std::string_view kind) {
  return kind == "Array2D" || kind == "Array3D" || kind == "Array4D" || kind == "Array5D";
}

std::vector<int64_t> array_shape(const arrow::Field& field) {
  return read_shape(Parsed(feature_json(field)).root(), feature_kind(field));
}

ClassNames::ClassNames(const arrow::Field& field) {
  const Parsed feature(feature_json(field));
  for (const element name : require<simdjson::dom::array>(feature.root(), "names")) {
    std::string text =
        name.is_string() ? std::string(name.get_string().value()) : simdjson::minify(name);
    if (name.is_bool()) text[0] = text[0] == 't' ? 'T' : 'F';  // As Python spells them.
    if (!labels_.emplace(text, size()).second) {
      fail(ErrorKind::kInvalidArgument, "the class name '{}' appears twice", text);
    }
  }
}

int64_t ClassNames::label(std::string_view name) const {
  if (const auto found = labels_.find(name); found != labels_.end()) return found->second;
  constexpr std::string_view kSpace = " \t\n\r\f\v";
  std::string_view bare = name.substr(0, name.find_last_not_of(kSpace) + 1);
  bare.remove_prefix(std::min(bare.size(), bare.find_first_not_of(kSpace)));
  if (const auto found = labels_.find(bare); found != labels_.end()) return found->second;
  int64_t label = 0;
  const auto [end, error] = std::from_chars(bare.begin(), bare.end(), label);
  if (error != std::errc() || end != bare.end() || label < -1 || label >= size()) {
    fail(ErrorKind::kBadData, "'{}' is not the name of a class", name);
  }
  return label;
}

void ClassNames::check(int64_t label) const {
  if (label >= size()) {
    fail(ErrorKind::kBadData, "the label {} is out of range for {} classes", label, size());
  }
}

}  // namespace feedmill
