#pragma once

#include <simdjson.h>

#include <stdexcept>
#include <string_view>

// Parsing one record of a JSON file.

namespace feedmill {

namespace json = simdjson::ondemand;

/// Whoever catches it knows the file and the line, and makes an Error of it.
struct BadRecord : std::runtime_error {
  using std::runtime_error::runtime_error;
  explicit BadRecord(const simdjson::simdjson_error& error);
};

/// This thread's own.
json::parser& json_parser();

/// `record` is padded. The document lasts until this thread's next call.
json::document iterate_record(std::string_view record);
/// Throws if anything follows what was read of the document.
void check_at_end(json::document& document);

/// Reads a value to its end. The parser does not look into what it skips, where a broken record
/// could so go unnoticed.
void validate(json::value value, int depth);

}  // namespace feedmill
