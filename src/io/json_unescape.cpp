#include "io/json_unescape.h"

#include <cstdint>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "io/json_unescape.cpp"
#include <hwy/foreach_target.h>  // Includes this file again for each instruction set.
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace feedmill::HWY_NAMESPACE {
namespace {

#if HWY_TARGET == HWY_AVX3_DL

namespace hn = hwy::HWY_NAMESPACE;

// The backslashes that start an escape: every other one of a run, from its first. Adding a bit to
// the foot of a run clears just that run, which picks out the runs that start at an even place.
HWY_INLINE uint64_t escape_starts(uint64_t backslashes) {
  constexpr uint64_t kEven = 0x5555555555555555;
  const uint64_t even_feet = backslashes & ~(backslashes << 1) & kEven;
  const uint64_t even_runs = backslashes & ~(backslashes + even_feet);
  return (even_runs & kEven) | (backslashes & ~even_runs & ~kEven);
}

Unescaped unescape_vectors(std::string_view content, char* out) {
  const hn::CappedTag<uint8_t, 64> tag;
  const size_t lanes = hn::Lanes(tag);
  Unescaped done;
  const auto to_bits = [&](auto mask) HWY_ATTR {
    uint64_t bits = 0;
    hn::StoreMaskBits(tag, mask, reinterpret_cast<uint8_t*>(&bits));
    return bits;
  };
  const auto to_mask = [&](uint64_t bits) HWY_ATTR {
    return hn::LoadMaskBits(tag, reinterpret_cast<const uint8_t*>(&bits));
  };
  uint64_t carried = 0;  // Whether the vector before ended with the start of an escape.
  for (; done.read + lanes <= content.size(); done.read += lanes) {
    auto bytes = hn::LoadU(tag, reinterpret_cast<const uint8_t*>(content.data() + done.read));
    const auto is = [&](char byte) HWY_ATTR {
      return to_bits(hn::Eq(bytes, hn::Set(tag, static_cast<uint8_t>(byte))));
    };
    const uint64_t backslashes = is('\\');
    const uint64_t starts = escape_starts(backslashes & ~carried);
    const uint64_t escaped = starts << 1 | carried;
    const uint64_t newlines = is('n');
    const uint64_t tabs = is('t');
    const uint64_t returns = is('r');
    if ((escaped & ~(newlines | tabs | returns | backslashes | is('"') | is('/'))) != 0) break;
    bytes = hn::IfThenElse(to_mask(escaped & newlines), hn::Set(tag, uint8_t{'\n'}), bytes);
    bytes = hn::IfThenElse(to_mask(escaped & tabs), hn::Set(tag, uint8_t{'\t'}), bytes);
    bytes = hn::IfThenElse(to_mask(escaped & returns), hn::Set(tag, uint8_t{'\r'}), bytes);
    hn::StoreU(hn::Compress(bytes, to_mask(~starts)), tag,
               reinterpret_cast<uint8_t*>(out + done.written));
    done.written += lanes - hwy::PopCount(starts);
    carried = starts >> 63;
  }
  done.read -= carried;
  return done;
}

#else

// Other instruction sets have no quick way to close up a vector's bytes.
Unescaped unescape_vectors(std::string_view /*content*/, char* /*out*/) { return {}; }

#endif

}  // namespace
}  // namespace feedmill::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace feedmill {

HWY_EXPORT(unescape_vectors);

Unescaped unescape_common(std::string_view content, char* out) {
  return HWY_DYNAMIC_DISPATCH(unescape_vectors)(content, out);
}

}  // namespace feedmill
#endif
