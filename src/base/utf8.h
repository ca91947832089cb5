#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

namespace feedmill {

constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";

/// The offset of the first byte that is not part of valid UTF-8, if there is one.
std::optional<size_t> find_invalid_utf8(std::string_view text);

inline bool is_continuation(char byte) { return (static_cast<uint8_t>(byte) & 0xC0) == 0x80; }

struct Character {
  char32_t code;
  uint32_t size;  ///< In bytes.
};

/// The character that starts at `text`, which must be valid UTF-8.
inline Character decode_character(const char* text) {
  const char32_t lead = static_cast<uint8_t>(text[0]);
  const auto tail = [text](int index) { return static_cast<char32_t>(text[index] & 0x3F); };
  if (lead < 0x80) return {lead, 1};
  if (lead < 0xE0) return {(lead & 0x1F) << 6 | tail(1), 2};
  if (lead < 0xF0) return {(lead & 0x0F) << 12 | tail(1) << 6 | tail(2), 3};
  return {(lead & 0x07) << 18 | tail(1) << 12 | tail(2) << 6 | tail(3), 4};
}

/// The character that ends at `end`, in valid UTF-8.
inline Character decode_previous_character(const char* end) {
  const char* start = end - 1;
  while (is_continuation(*start)) --start;
  return decode_character(start);
}

}  // namespace feedmill
