#pragma once

#include <arrow/type_fwd.h>

#include <memory>
#include <string>
#include <string_view>

// The texts that a Json column holds.

namespace feedmill {

void append_json_string(std::string_view text, std::string& out);
/// The shortest text that reads back as the same float. As in Python, `NaN` and `Infinity` are
/// bare.
void append_json_float(double value, std::string& out);
std::string json_string(std::string_view text);
bool is_json(std::string_view text);

/// What a string is to a Json field.
enum class Strings : uint8_t {
  kValues,     ///< Always a string.
  kJsonTexts,  ///< The value that it spells, if it is valid JSON.
};

/// Each value as a JSON text. Nulls stay null.
std::shared_ptr<arrow::Array> to_json_texts(const std::shared_ptr<arrow::Array>& values,
                                            const arrow::Field& field, Strings strings);

}  // namespace feedmill
