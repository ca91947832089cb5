#include "base/utf8.h"

#include <simdjson.h>
#include <utf8proc.h>

namespace feedmill {

std::optional<size_t> find_invalid_utf8(std::string_view text) {
  if (text.empty() || simdjson::validate_utf8(text.data(), text.size())) return std::nullopt;
  // The fast check does not say where.
  size_t offset = 0;
  while (true) {
    utf8proc_int32_t code = 0;
    const auto size = utf8proc_iterate(reinterpret_cast<const uint8_t*>(text.data()) + offset,
                                       static_cast<utf8proc_ssize_t>(text.size() - offset), &code);
    if (size <= 0) return offset;
    offset += static_cast<size_t>(size);
  }
}

}  // namespace feedmill
