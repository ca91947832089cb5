#include "tokenizer/regex_encoding.h"

#include <unordered_map>
#include <vector>

#include "tokenizer/property_data.h"

namespace feedmill {
namespace {

struct Property {
  std::span<const CodeRange> ranges;
  std::vector<OnigCodePoint> listed;  // As Oniguruma takes them: their number, then their ends.
};

// By the number that Oniguruma gives to all the names of a property.
const Property* find_property(OnigCtype number) {
  static const auto properties = [] {
    std::unordered_map<OnigCtype, Property> by_number;
    for (const auto& [name, ranges] : kProperties) {
      std::vector<OnigCodePoint> listed{static_cast<OnigCodePoint>(ranges.size())};
      for (const auto [first, last] : ranges) listed.insert(listed.end(), {first, last});
      std::vector<OnigUChar> text(name.begin(), name.end());
      const int known = OnigEncodingUTF8.property_name_to_ctype(ONIG_ENCODING_UTF8, text.data(),
                                                                text.data() + text.size());
      by_number[static_cast<OnigCtype>(known)] = {ranges, std::move(listed)};
    }
    return by_number;
  }();
  const auto found = properties.find(number);
  return found != properties.end() ? &found->second : nullptr;
}

int number_of(OnigEncoding encoding, OnigUChar* name, OnigUChar* end) {
  const int number = OnigEncodingUTF8.property_name_to_ctype(encoding, name, end);
  const bool lacking = number >= 0 && find_property(static_cast<OnigCtype>(number)) == nullptr;
  return lacking ? ONIGERR_INVALID_CHAR_PROPERTY_NAME : number;
}

int has_property(OnigCodePoint code, OnigCtype number) {
  // For Latin-1, Oniguruma has a table with answers of its own, which are the oracle's too.
  const Property* property = code > 0xFF ? find_property(number) : nullptr;
  if (property == nullptr) return OnigEncodingUTF8.is_code_ctype(code, number);
  return contains(property->ranges, code) ? 1 : 0;
}

int list_ranges(OnigCtype number, OnigCodePoint* single_byte_end, const OnigCodePoint** ranges) {
  const int result = OnigEncodingUTF8.get_ctype_code_range(number, single_byte_end, ranges);
  if (const Property* property = find_property(number)) *ranges = property->listed.data();
  return result;
}

}  // namespace

OnigEncoding oracle_encoding() {
  static OnigEncodingType encoding = [] {
    OnigEncoding utf8 = ONIG_ENCODING_UTF8;
    onig_initialize(&utf8, 1);
    OnigEncodingType changed = *utf8;
    changed.property_name_to_ctype = number_of;
    changed.is_code_ctype = has_property;
    changed.get_ctype_code_range = list_ranges;
    return changed;
  }();
  return &encoding;
}

}  // namespace feedmill
