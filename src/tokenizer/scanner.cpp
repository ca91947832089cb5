#include "tokenizer/scanner.h"

#include <algorithm>
#include <bit>

#include "base/utf8.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "tokenizer/scanner.cpp"
#include <hwy/foreach_target.h>  // Includes this file again for each instruction set.
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace feedmill::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;
using Classes = SpanScanner::Classes;
constexpr size_t kBlockSize = SpanScanner::kBlockSize;

// Signed lanes, since every instruction set compares those; bytes from 0x80 are then negative.
using Bytes = hn::CappedTag<int8_t, kBlockSize>;

HWY_INLINE auto load_bytes(const char* text) {
  return hn::LoadU(Bytes(), reinterpret_cast<const int8_t*>(text));
}

template <class Vector>
HWY_INLINE auto equals(Vector bytes, char value) {
  return hn::Eq(bytes, hn::Set(Bytes(), static_cast<int8_t>(value)));
}

template <class Vector>
HWY_INLINE auto within(Vector bytes, int first, int last) {
  // Moves the range to the bottom of the signed values, where one comparison bounds it.
  const auto moved = hn::Add(bytes, hn::Set(Bytes(), static_cast<int8_t>(0x80 - first)));
  return hn::Lt(moved, hn::Set(Bytes(), static_cast<int8_t>(last - first + 1 - 0x80)));
}

template <class Mask>
HWY_INLINE uint64_t to_bits(Mask mask) {
  uint64_t bits = 0;
  hn::StoreMaskBits(Bytes(), mask, reinterpret_cast<uint8_t*>(&bits));
  return bits;
}

// Adds the characters that start at the bits of `leads`; `before` holds the previous block.
HWY_INLINE void classify_non_ascii(const char* block, uint64_t leads, uint64_t continuations,
                                   CharClasses digits, const Classes& before, Classes& classes) {
  const Unicode& unicode = Unicode::tables();
  uint64_t other_than_letters = 0;
  Classes found;
  for (uint64_t rest = leads; rest != 0; rest &= rest - 1) {
    const uint64_t bit = rest & -rest;
    const CharClass type = unicode.class_of(decode_character(block + std::countr_zero(rest)).code);
    if ((type & kLetters) != 0) continue;
    other_than_letters |= bit;
    found.digit |= (type & digits) != 0 ? bit : 0;
    found.space |= type == kSpace ? bit : 0;
    found.attachable |= type == kMark ? bit : 0;
  }
  // Adding a bit to the foot of a run of continuation bytes clears just that run.
  const auto spread = [continuations](uint64_t starts, uint64_t previous_block) {
    const uint64_t feet = (starts << 1 | previous_block >> 63) & continuations;
    return starts | (continuations & ~(continuations + feet));
  };
  classes.letter |= spread(leads & ~other_than_letters, before.letter);
  classes.digit |= spread(found.digit, before.digit);
  classes.space |= spread(found.space, before.space);
  classes.attachable |= found.attachable;
}

template <class Tag>
HWY_INLINE uint32_t* write_offsets(Tag tag, uint64_t bits, uint32_t base, uint32_t* out) {
  const size_t lanes = hn::Lanes(tag);
  auto offsets = hn::Iota(tag, base);
  for (size_t lane = 0; lane < kBlockSize; lane += lanes) {
    const uint64_t part = bits >> lane & ((uint64_t{1} << lanes) - 1);
    const auto mask = hn::LoadMaskBits(tag, reinterpret_cast<const uint8_t*>(&part));
    hn::StoreU(hn::Compress(offsets, mask), tag, out);
    out += hwy::PopCount(part);
    offsets = hn::Add(offsets, hn::Set(tag, static_cast<uint32_t>(lanes)));
  }
  return out;
}

size_t scan_window(SpanScanner& scanner, uint32_t* const cuts) {
  const auto all_if = [](bool rule) { return rule ? ~uint64_t{0} : 0; };
  const SplitRules& rules = scanner.rules;
  const uint64_t newlines_end_words = all_if(rules.newlines_end_words);
  const uint64_t only_space_leads = all_if(!rules.anything_leads_word);
  const uint64_t slashes_trail = all_if(rules.slashes_trail_punctuation);
  const uint64_t digits_isolated = all_if(rules.digits_are_isolated);
  const uint64_t single_digits = all_if(rules.digits_are_isolated || rules.digit_group == 1);

  const size_t size = scanner.text.size();
  const size_t window_end = std::min(size, scanner.position + SpanScanner::kWindowSize);
  Classes before = scanner.previous;
  uint64_t cuts_before = scanner.previous_cuts;
  uint32_t* out = cuts;
  size_t position = scanner.position;
  for (; position < window_end; position += kBlockSize) {
    const char* block = scanner.text.data() + position;
    Classes is;
    uint64_t non_ascii = 0;
    uint64_t continuation = 0;
    for (size_t lane = 0; lane < kBlockSize; lane += hn::Lanes(Bytes())) {
      const auto bytes = load_bytes(block + lane);
      is.letter |= to_bits(within(hn::Or(bytes, hn::Set(Bytes(), 0x20)), 'a', 'z')) << lane;
      is.digit |= to_bits(within(bytes, '0', '9')) << lane;
      is.space |= to_bits(hn::Or(within(bytes, '\t', '\r'), equals(bytes, ' '))) << lane;
      is.newline |= to_bits(hn::Or(equals(bytes, '\n'), equals(bytes, '\r'))) << lane;
      is.slash |= to_bits(equals(bytes, '/')) << lane;
      is.attachable |= to_bits(equals(bytes, '\'')) << lane;
      is.separator |= to_bits(equals(bytes, SpanScanner::kSeparator)) << lane;
      non_ascii |= to_bits(hn::Lt(bytes, hn::Zero(Bytes()))) << lane;
      continuation |= to_bits(hn::Lt(bytes, hn::Set(Bytes(), -0x40))) << lane;
    }
    is.ascii_space = is.space;
    non_ascii &= ~is.separator;
    const uint64_t in_text = ~uint64_t{0} >> (kBlockSize - std::min(kBlockSize, size - position));
    if ((non_ascii & in_text) != 0) {
      classify_non_ascii(block, non_ascii & ~continuation & in_text, continuation, rules.digits(),
                         before, is);
    }
    const auto follows = [&](uint64_t Classes::* type) {
      return is.*type << 1 | before.*type >> 63;
    };

    // Letters and numbers end where another class begins.
    uint64_t starts = follows(&Classes::letter) & ~is.letter & ~is.attachable;
    starts |= follows(&Classes::digit) & (~is.digit | single_digits);
    starts |= is.digit & digits_isolated;
    // They begin after punctuation, unless that may lead them.
    const uint64_t after_punctuation = ~(follows(&Classes::letter) | follows(&Classes::digit) |
                                         follows(&Classes::space) | follows(&Classes::attachable));
    starts |= after_punctuation & (is.digit | (is.letter & only_space_leads));
    // The last character of a run of white space goes with what follows, unless it is a newline
    // that ends a word. An isolated digit hides what follows, so it takes nothing.
    const uint64_t after_space =
        follows(&Classes::ascii_space) & ~is.space & ~is.separator & in_text;
    const uint64_t after_newline = after_space & follows(&Classes::newline);
    starts |= after_newline & ~(is.slash & slashes_trail);
    const uint64_t led_by_space =
        after_space & ~(after_newline & newlines_end_words) & ~(is.digit & digits_isolated);
    starts |= is.separator | follows(&Classes::separator);
    starts &= ~continuation & in_text;

    // Output lags by one byte, as a cut before a space is only known from the byte after it.
    uint64_t lagged = starts << 1 | cuts_before >> 63 | led_by_space;
    if (position == 0) lagged &= ~uint64_t{3};
    out = write_offsets(hn::CappedTag<uint32_t, 16>(), lagged, static_cast<uint32_t>(position - 1),
                        out);
    before = is;
    cuts_before = starts;
  }
  if (position >= size) {
    if (cuts_before >> 63 != 0) *out++ = static_cast<uint32_t>(position - 1);
    *out++ = static_cast<uint32_t>(size);
  }
  scanner.position = position;
  scanner.previous = before;
  scanner.previous_cuts = cuts_before;
  return static_cast<size_t>(out - cuts);
}

HWY_INLINE auto is_any_of(const char* text, std::string_view values) {
  const auto bytes = load_bytes(text);
  auto found = equals(bytes, values[0]);
  for (const char value : values.substr(1)) found = hn::Or(found, equals(bytes, value));
  return found;
}

size_t find_pair(std::string_view text, std::string_view first, std::string_view second) {
  for (size_t offset = 0; offset < text.size(); offset += hn::Lanes(Bytes())) {
    auto found = is_any_of(&text[offset], first);
    if (hn::AllFalse(Bytes(), found)) continue;
    if (!second.empty()) found = hn::And(found, is_any_of(&text[offset] + 1, second));
    if (const intptr_t lane = hn::FindFirstTrue(Bytes(), found); lane >= 0) {
      return std::min(text.size(), offset + static_cast<size_t>(lane));
    }
  }
  return text.size();
}

size_t find_from(std::string_view text, uint8_t bound) {
  for (size_t offset = 0; offset < text.size(); offset += hn::Lanes(Bytes())) {
    const auto found = within(load_bytes(&text[offset]), bound, 0xFF);
    if (const intptr_t lane = hn::FindFirstTrue(Bytes(), found); lane >= 0) {
      return std::min(text.size(), offset + static_cast<size_t>(lane));
    }
  }
  return text.size();
}

}  // namespace
}  // namespace feedmill::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace feedmill {

HWY_EXPORT(scan_window);
HWY_EXPORT(find_pair);
HWY_EXPORT(find_from);

size_t SpanScanner::scan(uint32_t* cuts) { return HWY_DYNAMIC_DISPATCH(scan_window)(*this, cuts); }

size_t find_byte_pair(std::string_view text, std::string_view first, std::string_view second) {
  return HWY_DYNAMIC_DISPATCH(find_pair)(text, first, second);
}

size_t find_byte_from(std::string_view text, uint8_t bound) {
  return HWY_DYNAMIC_DISPATCH(find_from)(text, bound);
}

}  // namespace feedmill
#endif
