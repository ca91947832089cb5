#include "io/json_records.h"

#include <algorithm>
#include <utility>

#include "base/bytes.h"
#include "base/memory.h"
#include "io/json_parsing.h"

namespace feedmill {
namespace {

constexpr size_t kNone = std::string_view::npos;
constexpr size_t kLongestKey = 64 * kKiB;
constexpr size_t kLongestKeyList = 200;

bool is_space(char byte) { return byte == ' ' || byte == '\n' || byte == '\t' || byte == '\r'; }

size_t skip_space(std::string_view text, size_t offset) {
  while (offset < text.size() && is_space(text[offset])) ++offset;
  return offset;
}

size_t skip_space_back(std::string_view text, size_t offset) {
  while (offset > 0 && is_space(text[offset - 1])) --offset;
  return offset;
}

bool parts_records(std::string_view text, size_t space_start, size_t space_end) {
  return space_start > 0 && text[space_start - 1] == '}' && space_end < text.size() &&
         text[space_end] == '{';
}

}  // namespace

size_t find_first_record_end(std::string_view text) {
  for (size_t newline = text.find('\n'); newline != kNone;) {
    const size_t space_end = skip_space(text, newline);
    if (parts_records(text, skip_space_back(text, newline), space_end)) return newline;
    newline = text.find('\n', space_end);
  }
  return text.size();
}

std::optional<size_t> find_last_record_end(std::string_view text, size_t earliest) {
  earliest = skip_space_back(text, earliest);
  for (size_t end = text.size(); end > earliest;) {
    const size_t found = text.substr(earliest, end - earliest).rfind('\n');
    if (found == kNone) break;
    const size_t newline = earliest + found;
    end = skip_space_back(text, newline);
    if (parts_records(text, end, skip_space(text, newline))) return newline;
  }
  return std::nullopt;
}

size_t JsonNesting::advance(std::string_view text, size_t offset) {
  if (!in_string_) {
    const char byte = text[offset];
    in_string_ = byte == '"';
    if (byte == '{' || byte == '[') ++depth_;
    if (byte == '}' || byte == ']') --depth_;
    return offset + 1;
  }
  const size_t quote = std::min(text.find('"', offset), text.size());
  size_t backslashes = quote;
  while (backslashes > offset && text[backslashes - 1] == '\\') --backslashes;
  const bool odd = (quote - backslashes) % 2 == 1;
  escaped_ = odd != (backslashes == offset && escaped_);
  if (quote == text.size()) return quote;
  in_string_ = std::exchange(escaped_, false);
  return quote + 1;
}

size_t find_object_end(std::string_view text) {
  JsonNesting nesting;
  size_t end = nesting.advance(text, 0);
  while (end < text.size() && nesting.depth() > 0) end = nesting.advance(text, end);
  return end;
}

std::optional<size_t> ArrayUnwrapper::feed(std::span<char> text) {
  for (size_t offset = 0; offset < text.size() && state_ != State::kNoArray;) {
    if (nesting_.depth() == 0 && !nesting_.in_string() && !is_space(text[offset]) &&
        !accept_between_records(text[offset])) {
      return offset;
    }
    offset = nesting_.advance(bytes_of(text), offset);
  }
  return std::nullopt;
}

bool ArrayUnwrapper::accept_between_records(char& byte) {
  const bool is_of_item =
      takes_any_items_ ? is_open() && byte != ',' && byte != ']' && byte != '}' && byte != kItemEnd
                       : byte == '{' && (state_ == State::kFirst || state_ == State::kAfterComma);
  if (state_ == State::kStart && byte == '{') {
    state_ = State::kNoArray;
  } else if (state_ == State::kStart && byte == '[') {
    state_ = State::kFirst;
    byte = ' ';
  } else if (is_of_item) {
    state_ = State::kAfterRecord;
  } else if (byte == ',' && state_ == State::kAfterRecord) {
    state_ = State::kAfterComma;
    byte = takes_any_items_ ? kItemEnd : '\n';
  } else if (byte == ']' && (state_ == State::kFirst || state_ == State::kAfterRecord)) {
    state_ = State::kClosed;
    byte = takes_any_items_ ? kItemEnd : ' ';
  } else {
    return false;
  }
  return true;
}

std::optional<size_t> FieldIsolator::feed(std::span<char> text) {
  for (size_t offset = 0, end = 0; offset < text.size(); offset = end) {
    const bool is_outermost = state_ != State::kInValue && nesting_.depth() <= 1;
    const bool was_in_string = nesting_.in_string();
    if (is_outermost && !was_in_string && !is_space(text[offset]) &&
        !accept_outside(text[offset])) {
      return offset;
    }
    end = nesting_.advance(bytes_of(text), offset);
    if (state_ == State::kInValue) {
      if (nesting_.depth() == 1) state_ = State::kOutside;
      continue;
    }
    if (is_outermost && was_in_string && key_.size() < kLongestKey)
      key_.append(&text[offset], end - offset);
    std::ranges::fill(text.subspan(offset, end - offset), ' ');
  }
  return std::nullopt;
}

bool FieldIsolator::accept_outside(char byte) {
  if (nesting_.depth() == 0)
    return std::exchange(state_, State::kOutside) == State::kStart && byte == '{';
  if (state_ == State::kBeforeValue) {
    state_ = State::kInValue;
    return !std::exchange(has_found_, true) && (byte == '[' || byte == '{');
  }
  if (byte == '"') key_ = '"';
  if (byte != ':') return true;
  const size_t size = key_.size();
  key_.reserve(size + kPadding);
  std::string_view name;
  try {
    name = iterate_record(key_).get_string();
  } catch (const simdjson::simdjson_error&) {
    return false;
  }
  if (name == name_) {
    state_ = State::kBeforeValue;
  } else if (other_keys_.size() + size < kLongestKeyList) {
    other_keys_ += (other_keys_.empty() ? "" : ", ") + key_;
  }
  return true;
}

}  // namespace feedmill
