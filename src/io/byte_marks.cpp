#include "io/byte_marks.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "io/byte_marks.cpp"
#include <hwy/foreach_target.h>  // Includes this file again for each instruction set.
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace feedmill::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

void mark_words(const char* text, size_t words, std::string_view wanted, uint64_t* out) {
  const hn::CappedTag<uint8_t, 64> tag;
  for (size_t word = 0; word < words; ++word, text += 64) {
    uint64_t marks = 0;
    for (size_t lane = 0; lane < 64; lane += hn::Lanes(tag)) {
      const auto bytes = hn::LoadU(tag, reinterpret_cast<const uint8_t*>(text + lane));
      auto found = hn::FirstN(tag, 0);
      for (const char byte : wanted) {
        found = hn::Or(found, hn::Eq(bytes, hn::Set(tag, static_cast<uint8_t>(byte))));
      }
      uint64_t bits = 0;
      hn::StoreMaskBits(tag, found, reinterpret_cast<uint8_t*>(&bits));
      marks |= bits << lane;
    }
    out[word] = marks;
  }
}

}  // namespace
}  // namespace feedmill::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace feedmill {

HWY_EXPORT(mark_words);

void ByteMarks::mark(std::string_view text, std::string_view bytes) {
  bits_.resize(text.size() / 64 + 1);
  bits_[0] = 0;
  if (!text.empty())
    HWY_DYNAMIC_DISPATCH(mark_words)(text.data(), bits_.size(), bytes, bits_.data());
  bits_[text.size() / 64] |= uint64_t{1} << text.size() % 64;
}

}  // namespace feedmill
#endif
