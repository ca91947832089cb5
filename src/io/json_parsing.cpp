#include "io/json_parsing.h"

#include <fmt/core.h>

#include <charconv>

#include "base/bytes.h"
#include "base/memory.h"
#include "io/json_records.h"

namespace feedmill {
namespace {

constexpr int kMaxDepth = 512;

// Python writes NaN and Infinity, and integers of any size.
bool is_number(std::string_view token) {
  token = token.substr(0, token.find_last_not_of(kJsonSpace) + 1);
  double value = 0;
  const char* end = token.data() + token.size();
  const auto parsed = std::from_chars(token.data(), end, value);
  return parsed.ec != std::errc::invalid_argument && parsed.ptr == end;
}

std::string_view describe(simdjson::error_code error) {
  switch (error) {
    case simdjson::UNCLOSED_STRING:
      return "a string is not closed";
    case simdjson::UNESCAPED_CHARS:
      return "a string is not closed, or holds a bare control character";
    case simdjson::STRING_ERROR:
      return "a string has an invalid escape, or half of a surrogate pair";
    case simdjson::INCOMPLETE_ARRAY_OR_OBJECT:
      return "the record is cut off, or something such as a comma follows it";
    case simdjson::TRAILING_CONTENT:
      return "something follows the record that is not a record on a new line";
    default:
      return "a comma, colon, quote or bracket is missing or out of place";
  }
}

}  // namespace

BadRecord::BadRecord(const simdjson::simdjson_error& error)
    : std::runtime_error(fmt::format("broken JSON: {}", describe(error.error()))) {
  if (error.error() == simdjson::MEMALLOC) throw std::bad_alloc();
}

json::parser& json_parser() {
  thread_local json::parser parser(simdjson::SIMDJSON_MAXSIZE_BYTES);
  return parser;
}

json::document iterate_record(std::string_view record) {
  json::parser& parser = json_parser();
  // Unescaped strings then lie far enough from the end of the parser's buffer to be padded.
  if (record.size() + kPadding > parser.capacity()) {
    const size_t capacity = record.size() + kPadding + std::min(record.size(), kMiB);
    if (parser.allocate(capacity) != simdjson::SUCCESS) throw std::bad_alloc();
  }
  return parser.iterate(record, record.size() + kPadding).value();
}

void check_at_end(json::document& document) {
  if (document.current_location().error() != simdjson::OUT_OF_BOUNDS) {
    throw simdjson::simdjson_error(simdjson::TRAILING_CONTENT);
  }
}

void validate(json::value value, int depth) {
  if (depth > kMaxDepth) throw BadRecord(fmt::format("values nest deeper than {}", kMaxDepth));
  const std::string_view token = value.raw_json_token();
  if (token.starts_with('{')) {
    for (auto field : value.get_object()) validate(field.value(), depth + 1);
  } else if (token.starts_with('[')) {
    for (auto element : value.get_array()) validate(element.value(), depth + 1);
  } else if (token.starts_with('"')) {
    value.get_raw_json_string().value();
  } else if (token.starts_with('t') || token.starts_with('f')) {
    value.get_bool().value();
  } else if (token.starts_with('n') ? !value.is_null() : !is_number(token)) {
    throw BadRecord("broken JSON: a value is not a string, number, true, false or null");
  }
}

}  // namespace feedmill
