#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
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

/// Follows the strings and brackets of JSON text that arrives in pieces.
class JsonNesting {
 public:
  /// Takes the byte at `offset` or, in a string, all up to the next quote mark. Returns the offset
  /// after them.
  size_t advance(std::string_view text, size_t offset);

  int64_t depth() const { return depth_; }
  bool in_string() const { return in_string_; }

 private:
  int64_t depth_ = 0;
  bool in_string_ = false;
  bool escaped_ = false;
};

/// The size of the object that a text begins with, which need not be valid.
size_t find_object_end(std::string_view text);

/// Makes a file that is one array of records look like JSON Lines, in place and as it streams by:
/// the array's brackets become spaces and its commas newlines. Leaves any other file alone.
class ArrayUnwrapper {
 public:
  /// Stands nowhere in valid JSON.
  static constexpr char kItemEnd = '\x1E';

  /// With `takes_any_items` they need not be objects, and kItemEnd follows each.
  explicit ArrayUnwrapper(bool takes_any_items = false) : takes_any_items_(takes_any_items) {}

  /// Returns the offset of a byte that cannot stand where it does, if there is one.
  std::optional<size_t> feed(std::span<char> text);
  bool has_array() const { return state_ != State::kStart && state_ != State::kNoArray; }
  /// Whether an array was opened and not closed.
  bool is_open() const { return has_array() && state_ != State::kClosed; }

 private:
  enum class State : uint8_t { kStart, kNoArray, kFirst, kAfterComma, kAfterRecord, kClosed };

  bool accept_between_records(char& byte);

  bool takes_any_items_;
  State state_ = State::kStart;
  JsonNesting nesting_;  // Within the array.
};

/// Overwrites a file that is one object with spaces, as it streams by, but for one field's array or
/// object.
class FieldIsolator {
 public:
  explicit FieldIsolator(std::string name) : name_(std::move(name)) {}

  /// Returns the offset of a byte that cannot stand where it does, if there is one.
  std::optional<size_t> feed(std::span<char> text);
  bool has_found() const { return has_found_; }
  bool is_open() const { return nesting_.depth() > 0; }
  /// The first few, as they are written.
  const std::string& other_keys() const { return other_keys_; }

 private:
  enum class State : uint8_t { kStart, kOutside, kBeforeValue, kInValue };

  bool accept_outside(char byte);

  std::string name_;
  State state_ = State::kStart;
  JsonNesting nesting_;
  std::string key_;  // The latest string directly in the object, with its quotes.
  std::string other_keys_;
  bool has_found_ = false;
};

}  // namespace feedmill
