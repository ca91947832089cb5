#include "tokenizer/unicode.h"

#include <algorithm>
#include <span>
#include <utility>

#include "tokenizer/unicode_data.h"

namespace feedmill {
namespace {

using Ranges = std::span<const CodeRange>;

constexpr std::pair<CharClass, Ranges> kClassRanges[] = {
    {kCaseless, kCaselessRanges}, {kUpper, kUpperRanges}, {kLower, kLowerRanges},
    {kMark, kMarkRanges},         {kDigit, kDigitRanges}, {kNewDigit, kNewDigitRanges},
    {kSpace, kSpaceRanges}};

template <class T>
void paint(std::span<T> table, Ranges ranges, T value) {
  for (const auto [first, last] : ranges) {
    if (first >= table.size()) break;
    std::fill(&table[first], table.data() + std::min<size_t>(last + 1, table.size()), value);
  }
}

}  // namespace

bool contains(Ranges ranges, char32_t code) {
  const auto range = std::ranges::lower_bound(ranges, code, {}, &CodeRange::last);
  return range != ranges.end() && range->first <= code;
}

const Unicode& Unicode::tables() {
  static const Unicode instance;
  return instance;
}

std::string_view Unicode::oracle_version() { return kOracleVersion; }

Unicode::Unicode() : nfc_unstable_() {
  std::ranges::fill(classes_, kOther);
  for (const auto& [value, ranges] : kClassRanges) paint<CharClass>(classes_, ranges, value);
  paint<bool>(nfc_unstable_, kNfcUnstableRanges, true);
}

CharClass Unicode::search_class(char32_t code) {
  for (const auto& [value, ranges] : kClassRanges) {
    if (contains(ranges, code)) return value;
  }
  return kOther;
}

bool Unicode::search_nfc_unstable(char32_t code) { return contains(kNfcUnstableRanges, code); }

bool Unicode::is_nfc_base(char32_t code) { return contains(kNfcBaseRanges, code); }

bool Unicode::is_word(char32_t code) { return contains(kWordRanges, code); }

}  // namespace feedmill
