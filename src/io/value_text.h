#pragma once

#include <arrow/type_fwd.h>

#include <functional>
#include <memory>
#include <string>
#include <string_view>

#include "base/memory.h"

// Arrow values as text that reads back as the same values.

namespace feedmill {

/// Appends the value at an index of the array that it was made for.
using WriteValue = std::function<void(int64_t index, TextBuffer& out)>;

/// Writes JSON on one line. NaN and Infinity are spelled as Python does, and times in ISO 8601.
/// With `ascii`, all other characters are escaped.
WriteValue json_writer(const arrow::Field& field, const std::shared_ptr<arrow::Array>& values,
                       bool ascii);

/// Writes valid values as Python's str() does, but nested ones as JSON, and bytes as the text that
/// they hold.
WriteValue plain_writer(const arrow::Field& field, const std::shared_ptr<arrow::Array>& values);

/// `text` in quotes, with escapes.
std::string json_string(std::string_view text, bool ascii = false);

/// Appends `json` with each member and item on a line of its own, as if it stood `depth` deep.
void append_indented(std::string_view json, int indent, int depth, TextBuffer& out);

}  // namespace feedmill
