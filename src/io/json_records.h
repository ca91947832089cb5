#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string_view>

// Finding the records of a JSON file without parsing them.
//
// A record ends at a newline that has '}' before it and '{' after it, white space aside. Valid JSON
// has that nowhere inside a value, so this serves JSON Lines and pretty-printed records alike.

namespace feedmill {

constexpr std::string_view kJsonSpace = " \t\n\r";

/// The offset of the newline that ends the first record, or the text's size.
size_t find_first_record_end(std::string_view text);
/// The offset of the last newline that ends a record whose successor starts from `earliest`.
std::optional<size_t> find_last_record_end(std::string_view text, size_t earliest);

/// Makes a file that is one array of records look like JSON Lines, in place and as it streams by:
/// the array's brackets become spaces and its commas newlines. Leaves any other file alone.
class ArrayUnwrapper {
 public:
  /// Returns the offset of a byte that cannot stand where it does, if there is one.
  std::optional<size_t> feed(std::span<char> text);
  /// Whether an array was opened and not closed.
  bool is_open() const { return depth_ > 0; }

 private:
  enum class State : uint8_t { kStart, kNoArray, kFirst, kAfterComma, kAfterRecord, kClosed };

  size_t skip_string(std::string_view text, size_t offset);
  bool accept_between_records(char& byte);

  State state_ = State::kStart;
  int64_t depth_ = 0;
  bool in_string_ = false;
  bool escaped_ = false;
};

}  // namespace feedmill
