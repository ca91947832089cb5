#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>

#include "base/bytes.h"
#include "base/hash.h"

namespace feedmill {

/// Hashes a sequence of values. Each is tagged with its type and length, so that different
/// sequences never have the same encoding.
class Key {
 public:
  explicit Key(std::string_view subject) { text(subject); }

  Key& text(std::string_view value) { return add('t', value); }
  Key& number(int64_t value) { return add('n', bytes_of(std::span(&value, 1))); }
  Key& digest(Digest value) { return add('d', bytes_of(std::span(&value, 1))); }

  Digest finish() const { return hash_bytes(encoding_); }

 private:
  Key& add(char type, std::string_view bytes) {
    const uint64_t size = bytes.size();
    encoding_.append(1, type).append(bytes_of(std::span(&size, 1))).append(bytes);
    return *this;
  }

  std::string encoding_;
};

}  // namespace feedmill
