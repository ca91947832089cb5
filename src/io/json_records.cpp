#include "io/json_records.h"

namespace feedmill {
namespace {

constexpr size_t kNone = std::string_view::npos;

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

std::optional<size_t> ArrayUnwrapper::feed(std::span<char> text) {
  for (size_t offset = 0; offset < text.size() && state_ != State::kNoArray;) {
    if (in_string_) {
      offset = skip_string({text.data(), text.size()}, offset);
      continue;
    }
    char& byte = text[offset];
    if (depth_ > 1) {
      in_string_ = byte == '"';
      if (byte == '{' || byte == '[') ++depth_;
      if (byte == '}' || byte == ']') --depth_;
    } else if (!is_space(byte) && !accept_between_records(byte)) {
      return offset;
    }
    ++offset;
  }
  return std::nullopt;
}

// Goes to just after the next quote mark, which ends the string unless it is escaped.
size_t ArrayUnwrapper::skip_string(std::string_view text, size_t offset) {
  const size_t quote = std::min(text.find('"', offset), text.size());
  size_t backslashes = quote;
  while (backslashes > offset && text[backslashes - 1] == '\\') --backslashes;
  const bool odd = (quote - backslashes) % 2 == 1;
  escaped_ = odd != (backslashes == offset && escaped_);
  if (quote < text.size()) {
    in_string_ = escaped_;
    escaped_ = false;
  }
  return quote + 1;
}

bool ArrayUnwrapper::accept_between_records(char& byte) {
  if (state_ == State::kStart && byte == '{') {
    state_ = State::kNoArray;
  } else if (state_ == State::kStart && byte == '[') {
    state_ = State::kFirst;
    depth_ = 1;
    byte = ' ';
  } else if (byte == '{' && (state_ == State::kFirst || state_ == State::kAfterComma)) {
    state_ = State::kAfterRecord;
    depth_ = 2;
  } else if (byte == ',' && state_ == State::kAfterRecord) {
    state_ = State::kAfterComma;
    byte = '\n';
  } else if (byte == ']' && (state_ == State::kFirst || state_ == State::kAfterRecord)) {
    state_ = State::kClosed;
    depth_ = 0;
    byte = ' ';
  } else {
    return false;
  }
  return true;
}

}  // namespace feedmill
