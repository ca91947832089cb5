#include "io/value_text.h"

#include <arrow/array/array_binary.h>
#include <arrow/array/array_dict.h>
#include <arrow/array/array_nested.h>
#include <arrow/array/array_primitive.h>
#include <arrow/compute/cast.h>
#include <arrow/extension_type.h>
#include <fmt/compile.h>

#include <bit>
#include <cmath>

#include "base/arrow_compute.h"
#include "base/bytes.h"
#include "base/fail.h"
#include "base/utf8.h"
#include "table/features.h"

namespace feedmill {
namespace {

using namespace std::string_view_literals;
using ArrayPtr = std::shared_ptr<arrow::Array>;
using Type = arrow::Type;

constexpr size_t kMaxNumberSize = 32;
constexpr size_t kMaxEscapeGrowth = 6;
constexpr uint64_t kOnes = 0x0101010101010101;
constexpr uint64_t kHighBits = kOnes * 0x80;

char* put_code_unit(char32_t unit, char* out) {
  *out++ = '\\';
  *out++ = 'u';
  for (int shift = 12; shift >= 0; shift -= 4) *out++ = "0123456789abcdef"[unit >> shift & 15];
  return out;
}

// Escapes the character that is not ASCII at `text`, and moves past it.
char* put_wide_character(const char*& text, const char* end, char* out) {
  const int size = std::countl_one(static_cast<uint8_t>(*text));
  if (size < 2 || size > 4 || size > end - text) {
    fail(ErrorKind::kBadData, "a string is not valid UTF-8");
  }
  const char32_t code = decode_character(std::exchange(text, text + size)).code;
  if (code < 0x10000) return put_code_unit(code, out);
  return put_code_unit(0xDC00 | (code & 0x3FF), put_code_unit(0xD7C0 + (code >> 10), out));
}

// The high bit of the first byte that needs an escape is the lowest that is set. A subtraction can
// set a wrong bit only above a right one, by its borrow.
uint64_t find_escapes(uint64_t bytes, uint64_t wide_bits) {
  const auto equal = [bytes](char wanted) { return (bytes ^ kOnes * wanted) - kOnes; };
  const uint64_t low = (bytes - kOnes * ' ') | equal('"') | equal('\\') | equal('/');
  return (low & ~bytes & kHighBits) | (bytes & wide_bits);
}

// The same escapes as pandas, which include that of '/'.
void append_string(std::string_view value, bool ascii, TextBuffer& buffer) {
  constexpr std::string_view kEscaped = "\"\\/\b\f\n\r\t";
  constexpr std::string_view kLetters = "\"\\/bfnrt";
  const uint64_t wide_bits = ascii ? kHighBits : 0;
  char* out = buffer.make_room(value.size() * kMaxEscapeGrowth + 2);
  *out++ = '"';
  for (const char *text = value.data(), *end = text + value.size(); text < end;) {
    const auto left = static_cast<size_t>(end - text);
    uint64_t bytes = 0;  // The zeros past the end stop the run there.
    if (left >= 8) {
      bytes = load<uint64_t>(text);
    } else if (value.size() >= 8) {
      bytes = load<uint64_t>(end - 8) >> (64 - 8 * left);
    } else {
      for (size_t at = 0; at < left; ++at)
        bytes |= uint64_t{static_cast<uint8_t>(text[at])} << 8 * at;
    }
    std::memcpy(out, &bytes, 8);
    const uint64_t escapes = find_escapes(bytes, wide_bits);
    if (escapes == 0) [[likely]] {
      text += 8;
      out += 8;
      continue;
    }
    const int plain = std::countr_zero(escapes) / 8;
    text += plain;
    out += plain;
    if (text == end) break;
    if (static_cast<uint8_t>(*text) >= 0x80) {
      out = put_wide_character(text, end, out);
    } else if (const size_t known = kEscaped.find(*text++); known != std::string_view::npos) {
      *out++ = '\\';
      *out++ = kLetters[known];
    } else {
      out = put_code_unit(static_cast<char32_t>(text[-1]), out);
    }
  }
  *out++ = '"';
  buffer.set_end(out);
}

// In valid JSON a line break is only ever white space, and a wide character only ever in a string.
void append_json(std::string_view json, bool ascii, TextBuffer& buffer) {
  char* out = buffer.make_room(json.size() * kMaxEscapeGrowth);
  for (const char *text = json.data(), *end = text + json.size(); text < end;) {
    if (ascii && static_cast<uint8_t>(*text) >= 0x80) {
      out = put_wide_character(text, end, out);
    } else if (const char letter = *text++; letter != '\n' && letter != '\r') {
      *out++ = letter;
    }
  }
  buffer.set_end(out);
}

void append_float(double value, bool json, TextBuffer& out) {
  if (json && !std::isfinite(value)) {
    out.append(std::isnan(value) ? "NaN"sv : value > 0 ? "Infinity"sv : "-Infinity"sv);
    return;
  }
  char* start = out.make_room(kMaxNumberSize);
  char* end = fmt::format_to(start, FMT_COMPILE("{}"), std::isnan(value) ? NAN : value);
  out.set_end(end);
  if (std::all_of(start, end, [](char letter) { return letter != '.' && letter <= '9'; })) {
    out.append(".0"sv);
  }
}

template <class Array>
std::shared_ptr<Array> as(const ArrayPtr& values) {
  return std::static_pointer_cast<Array>(values);
}

ArrayPtr cast(const ArrayPtr& values, const std::shared_ptr<arrow::DataType>& type) {
  return check(
      arrow::compute::Cast(*values, type, arrow::compute::CastOptions::Safe(), compute_context()));
}

// Makes the writers for one column.
class Writers {
 public:
  Writers(const std::string& column, bool ascii) : column_(column), ascii_(ascii) {}

  WriteValue or_null(const arrow::Field& field, const ArrayPtr& values) const {
    WriteValue write = valid(field, values, true);
    if (values->null_count() == 0) return write;
    return [values, write = std::move(write)](int64_t index, TextBuffer& out) {
      values->IsNull(index) ? out.append("null"sv) : write(index, out);
    };
  }

  WriteValue valid(const arrow::Field& field, const ArrayPtr& values, bool json) const {
    const Type::type type = values->type_id();
    if (type == Type::UINT64) return integers<arrow::UInt64Array>(values);
    if (arrow::is_integer(type) || type == Type::DURATION) {
      return integers<arrow::Int64Array>(cast(values, arrow::int64()));
    }
    if (arrow::is_floating(type)) {
      return
          [json, numbers = as<arrow::DoubleArray>(cast(values, arrow::float64()))](
              int64_t index, TextBuffer& out) { append_float(numbers->Value(index), json, out); };
    }
    switch (type) {
      case Type::NA:
        return [](int64_t, TextBuffer& out) { out.append("null"sv); };
      case Type::BOOL:
        return [flags = as<arrow::BooleanArray>(values), yes = json ? "true"sv : "True"sv,
                no = json ? "false"sv : "False"sv](int64_t index, TextBuffer& out) {
          out.append(flags->Value(index) ? yes : no);
        };
      case Type::STRING:
        return strings<arrow::StringArray>(field, values, json);
      case Type::LARGE_STRING:
        return strings<arrow::LargeStringArray>(field, values, json);
      case Type::LIST:
      case Type::MAP:
        return lists<arrow::ListArray>(values);
      case Type::LARGE_LIST:
        return lists<arrow::LargeListArray>(values);
      case Type::FIXED_SIZE_LIST:
        return lists<arrow::FixedSizeListArray>(values);
      case Type::LIST_VIEW:
        return lists<arrow::ListViewArray>(values);
      case Type::LARGE_LIST_VIEW:
        return lists<arrow::LargeListViewArray>(values);
      case Type::STRUCT:
        return records(*as<arrow::StructArray>(values), true);
      case Type::DENSE_UNION:
      case Type::SPARSE_UNION:
        return choices(as<arrow::UnionArray>(values));
      case Type::EXTENSION:
        return valid(field, as<arrow::ExtensionArray>(values)->storage(), json);
      case Type::DICTIONARY: {
        const ArrayPtr plain =
            cast(values, as<arrow::DictionaryArray>(values)->dictionary()->type());
        return json ? or_null(field, plain) : valid(field, plain, false);
      }
      default:
        return spelled(field, values, json);
    }
  }

 private:
  template <class Array>
  static WriteValue integers(const ArrayPtr& values) {
    return [numbers = as<Array>(values)](int64_t index, TextBuffer& out) {
      out.set_end(
          fmt::format_to(out.make_room(kMaxNumberSize), FMT_COMPILE("{}"), numbers->Value(index)));
    };
  }

  template <class Array>
  WriteValue strings(const arrow::Field& field, const ArrayPtr& values, bool json) const {
    const auto texts = as<Array>(values);
    if (!json)
      return [texts](int64_t index, TextBuffer& out) { out.append(texts->GetView(index)); };
    const auto append = feature_kind(field) == "Json" ? append_json : append_string;
    return [texts, append, ascii = ascii_](int64_t index, TextBuffer& out) {
      append(texts->GetView(index), ascii, out);
    };
  }

  // Times, decimals and bytes, as Arrow spells them.
  WriteValue spelled(const arrow::Field& field, const ArrayPtr& values, bool json) const {
    ArrayPtr texts;
    try {
      texts = cast(values, arrow::large_utf8());
    } catch (const Error& error) {
      fail(error.kind(), "the {} values of column '{}' cannot be written as text ({}); use Parquet",
           values->type()->ToString(), column_, error.what());
    }
    WriteValue write = strings<arrow::LargeStringArray>(field, texts, json);
    if (!json || values->type_id() != Type::TIMESTAMP) return write;
    return [write = std::move(write)](int64_t index, TextBuffer& out) {
      const size_t start = out.size();
      write(index, out);
      std::replace(out.begin() + start, out.end(), ' ', 'T');
    };
  }

  template <class Array>
  WriteValue lists(const ArrayPtr& values) const {
    const auto array = as<Array>(values);
    // Only the items in use, since a writer may convert all that it is given.
    int64_t first = array->values()->length();
    int64_t end = 0;
    for (int64_t index = 0; index < array->length(); ++index) {
      first = std::min<int64_t>(first, array->value_offset(index));
      end = std::max<int64_t>(end, array->value_offset(index) + array->value_length(index));
    }
    const ArrayPtr items = array->values()->Slice(first, std::max<int64_t>(end - first, 0));
    WriteValue write = array->type_id() == Type::MAP
                           ? records(*as<arrow::StructArray>(items), false)
                           : or_null(*array->type()->field(0), items);
    return [array, first, write = std::move(write)](int64_t index, TextBuffer& out) {
      const int64_t start = array->value_offset(index) - first;
      out.push_back('[');
      for (int64_t item = 0; item < array->value_length(index); ++item) {
        if (item > 0) out.push_back(',');
        write(start + item, out);
      }
      out.push_back(']');
    };
  }

  // Objects or, without names, arrays.
  WriteValue records(const arrow::StructArray& array, bool named) const {
    std::vector<std::pair<std::string, WriteValue>> members;
    for (int index = 0; index < array.num_fields(); ++index) {
      const arrow::Field& field = *array.type()->field(index);
      std::string lead = index > 0 ? "," : "";
      if (named) lead += json_string(field.name(), ascii_) + ':';
      const Writers inner(column_.empty() ? field.name() : column_, ascii_);
      members.emplace_back(std::move(lead),
                           inner.or_null(field, check(array.GetFlattenedField(index))));
    }
    return [named, members = std::move(members)](int64_t index, TextBuffer& out) {
      out.push_back(named ? '{' : '[');
      for (const auto& [lead, write] : members) {
        out.append(lead);
        write(index, out);
      }
      out.push_back(named ? '}' : ']');
    };
  }

  WriteValue choices(const std::shared_ptr<arrow::UnionArray>& array) const {
    std::vector<WriteValue> writers;
    writers.reserve(array->num_fields());
    for (int index = 0; index < array->num_fields(); ++index) {
      writers.push_back(or_null(*array->type()->field(index), array->field(index)));
    }
    return [array, writers = std::move(writers)](int64_t index, TextBuffer& out) {
      const bool dense = array->mode() == arrow::UnionMode::DENSE;
      writers[array->child_id(index)](dense ? array->data()->GetValues<int32_t>(2)[index] : index,
                                      out);
    };
  }

  const std::string& column_;
  bool ascii_;
};

}  // namespace

WriteValue json_writer(const arrow::Field& field, const ArrayPtr& values, bool ascii) {
  return Writers(field.name(), ascii).or_null(field, values);
}

WriteValue plain_writer(const arrow::Field& field, const ArrayPtr& values) {
  return Writers(field.name(), false).valid(field, values, false);
}

std::string json_string(std::string_view text, bool ascii) {
  thread_local TextBuffer out;
  out.clear();
  append_string(text, ascii, out);
  return {out.begin(), out.end()};
}

void append_indented(std::string_view json, int indent, int depth, TextBuffer& out) {
  const auto break_line = [&] {
    out.push_back('\n');
    const auto spaces = static_cast<size_t>(std::max(depth, 0)) * static_cast<size_t>(indent);
    out.set_end(std::fill_n(out.make_room(spaces), spaces, ' '));
  };
  bool in_string = false;
  bool escaped = false;
  bool opened = false;
  for (const char letter : json) {
    if (in_string) {
      in_string = escaped || letter != '"';
      escaped = !escaped && letter == '\\';
      out.push_back(letter);
    } else if (letter == ']' || letter == '}') {
      --depth;
      if (!std::exchange(opened, false)) break_line();
      out.push_back(letter);
    } else if (letter != ' ' && letter != '\t') {
      if (std::exchange(opened, letter == '[' || letter == '{')) break_line();
      depth += opened ? 1 : 0;
      in_string = letter == '"';
      out.push_back(letter);
      if (letter == ',') break_line();
    }
  }
}

}  // namespace feedmill
