#include "table/json_text.h"

#include <arrow/array/array_binary.h>
#include <arrow/array/array_nested.h>
#include <arrow/array/array_primitive.h>
#include <arrow/array/builder_binary.h>
#include <fmt/format.h>
#include <simdjson.h>

#include <cmath>
#include <functional>

#include "base/arrow_status.h"
#include "base/fail.h"
#include "table/arrays.h"
#include "table/features.h"

namespace feedmill {
namespace {

using Encoder = std::function<void(int64_t index, std::string& out)>;

Encoder make_encoder(const ArrayPtr& values, const arrow::Field& field);

template <class Type, class Write>
Encoder encode_as(const ArrayPtr& values, Write write) {
  using Traits = arrow::TypeTraits<Type>;
  const auto typed = std::static_pointer_cast<typename Traits::ArrayType>(
      cast_values(values, Traits::type_singleton()));
  return [typed, write](int64_t index, std::string& out) { write(typed->GetView(index), out); };
}

Encoder encode_struct(const arrow::StructArray& values, const arrow::DataType& type) {
  std::vector<std::pair<std::string, Encoder>> members;
  members.reserve(type.fields().size());
  for (int member = 0; member < type.num_fields(); ++member) {
    members.emplace_back(
        fmt::format("{}{}:", member > 0 ? "," : "", json_string(type.field(member)->name())),
        make_encoder(values.field(member), *type.field(member)));
  }
  return [members = std::move(members)](int64_t index, std::string& out) {
    out += '{';
    for (const auto& [key, encode] : members) encode(index, out += key);
    out += '}';
  };
}

Encoder encode_list(const arrow::Array& values, const arrow::DataType& type) {
  FlatLists lists = flatten_lists(values);
  return [starts = std::move(lists.starts), encode = make_encoder(lists.items, *type.field(0))](
             int64_t index, std::string& out) {
    out += '[';
    for (int64_t item = starts[index]; item < starts[index + 1]; ++item) {
      if (item > starts[index]) out += ',';
      encode(item, out);
    }
    out += ']';
  };
}

Encoder encode_present(const ArrayPtr& values, const arrow::Field& field) {
  const auto plainly = [](auto value, std::string& out) {
    fmt::format_to(std::back_inserter(out), "{}", value);
  };
  const arrow::Type::type id = field.type()->id();
  if (feature_kind(field) == "Json" || arrow::is_decimal(id)) {
    return encode_as<arrow::LargeStringType>(values, plainly);
  }
  if (id == arrow::Type::NA) return {};
  if (id == arrow::Type::BOOL) return encode_as<arrow::BooleanType>(values, plainly);
  if (id == arrow::Type::UINT64) return encode_as<arrow::UInt64Type>(values, plainly);
  if (arrow::is_integer(id)) return encode_as<arrow::Int64Type>(values, plainly);
  if (arrow::is_floating(id)) return encode_as<arrow::DoubleType>(values, append_json_float);
  if (is_text(id) || arrow::is_temporal(id)) {
    return encode_as<arrow::LargeStringType>(values, append_json_string);
  }
  if (id == arrow::Type::STRUCT) {
    return encode_struct(static_cast<const arrow::StructArray&>(*values), *field.type());
  }
  if (is_any_list(id)) return encode_list(*values, *field.type());
  fail(ErrorKind::kType, "JSON cannot hold values of type {}", field.type()->ToString());
}

Encoder make_encoder(const ArrayPtr& values, const arrow::Field& field) {
  if (const ArrayPtr inner = unwrap(values)) {
    return make_encoder(inner, *field.WithType(inner->type()));
  }
  return [values, encode = encode_present(values, field)](int64_t index, std::string& out) {
    if (values->IsNull(index)) {
      out += "null";
    } else {
      encode(index, out);
    }
  };
}

}  // namespace

void append_json_string(std::string_view text, std::string& out) {
  constexpr std::string_view kEscaped = "\"\\\n\r\t\b\f";
  constexpr std::string_view kEscapes = "\"\\nrtbf";
  out += '"';
  size_t copied = 0;
  for (size_t offset = 0; offset < text.size(); ++offset) {
    const char byte = text[offset];
    if (static_cast<uint8_t>(byte) >= ' ' && byte != '"' && byte != '\\') continue;
    out.append(text.substr(copied, offset - copied)) += '\\';
    copied = offset + 1;
    if (const size_t known = kEscaped.find(byte); known != std::string_view::npos) {
      out += kEscapes[known];
    } else {
      out += fmt::format("u{:04x}", static_cast<int>(byte));
    }
  }
  out.append(text.substr(copied)) += '"';
}

void append_json_float(double value, std::string& out) {
  if (std::isnan(value)) {
    out += "NaN";
  } else if (std::isinf(value)) {
    out += value < 0 ? "-Infinity" : "Infinity";
  } else {
    const size_t start = out.size();
    fmt::format_to(std::back_inserter(out), "{}", value);
    if (out.find_first_of(".e", start) == std::string::npos) out += ".0";
  }
}

std::string json_string(std::string_view text) {
  std::string quoted;
  append_json_string(text, quoted);
  return quoted;
}

bool is_json(std::string_view text) {
  thread_local simdjson::dom::parser parser;
  return !text.empty() && parser.parse(text.data(), text.size()).error() == simdjson::SUCCESS;
}

ArrayPtr to_json_texts(const ArrayPtr& values, const arrow::Field& field, Strings strings) {
  const auto text_or_string = [](std::string_view text, std::string& out) {
    if (is_json(text)) {
      out += text;
    } else {
      append_json_string(text, out);
    }
  };
  const Encoder encode = strings == Strings::kJsonTexts && is_text(values->type_id())
                             ? encode_as<arrow::LargeStringType>(values, text_or_string)
                             : make_encoder(values, field);
  arrow::StringBuilder texts;
  std::string text;
  for (int64_t index = 0; index < values->length(); ++index) {
    if (values->IsNull(index)) {
      check(texts.AppendNull());
      continue;
    }
    text.clear();
    encode(index, text);
    check(texts.Append(text));
  }
  return check(texts.Finish());
}

}  // namespace feedmill
