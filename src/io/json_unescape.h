#pragma once

#include <cstddef>
#include <string_view>

namespace feedmill {

struct Unescaped {
  size_t read = 0;
  size_t written = 0;
};

/// Unescapes the start of a JSON string's content in whole vectors, for as long as all escapes are
/// common ones of two bytes; the parser does the rest. It takes no branch for an escape, of which
/// source code has one every few bytes. `out` has room for `content` and is padded.
Unescaped unescape_common(std::string_view content, char* out);

}  // namespace feedmill
