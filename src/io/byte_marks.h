#pragma once

#include <bit>
#include <cstdint>
#include <string_view>

#include "base/memory.h"

namespace feedmill {

/// The places of some bytes in a text, a bit for each, so that short hops between them are cheap.
class ByteMarks {
 public:
  /// `text` is padded.
  void mark(std::string_view text, std::string_view bytes);

  /// The first marked offset from `offset`, or else the text's size, which `offset` is not past.
  size_t next(size_t offset) const {
    size_t word = offset / 64;
    if (const uint64_t rest = bits_[word] >> offset % 64; rest != 0) {
      return offset + static_cast<size_t>(std::countr_zero(rest));
    }
    while (bits_[++word] == 0) {
    }
    return word * 64 + static_cast<size_t>(std::countr_zero(bits_[word]));
  }

 private:
  Buffer<uint64_t> bits_;
};

}  // namespace feedmill
