#pragma once

#include <cstdint>
#include <span>
#include <string_view>

namespace feedmill {

/// What the split patterns can tell about a character. Each is one bit, so that sets are masks.
enum CharClass : uint8_t {
  kOther = 1 << 0,  ///< Punctuation, symbols, controls and unassigned code points.
  kUpper = 1 << 1,
  kLower = 1 << 2,
  kCaseless = 1 << 3,  ///< Letters with no case, such as Han.
  kMark = 1 << 4,
  kDigit = 1 << 5,
  kNewDigit = 1 << 6,  ///< A digit to the Digits step, and too new to be one in a pattern.
  kSpace = 1 << 7,
};
using CharClasses = uint8_t;
constexpr CharClasses kLetters = kUpper | kLower | kCaseless;

struct CodeRange {
  char32_t first;
  char32_t last;
};

struct CharProperty {
  std::string_view name;
  std::span<const CodeRange> ranges;
};

/// `ranges` are in order.
bool contains(std::span<const CodeRange> ranges, char32_t code);

/// Character properties as Hugging Face `tokenizers` sees them.
class Unicode {
 public:
  static const Unicode& tables();
  /// The version of `tokenizers` that the tables were taken from.
  static std::string_view oracle_version();

  CharClass class_of(char32_t code) const {
    return code < kTableSize ? classes_[code] : search_class(code);
  }

  /// Whether NFC can change a text at this character.
  bool is_nfc_unstable(char32_t code) const {
    return code < kTableSize ? nfc_unstable_[code] : search_nfc_unstable(code);
  }
  /// Whether NFC can combine this character with unstable ones that follow it.
  static bool is_nfc_base(char32_t code);
  /// Whether the character stops a single-word added token beside it from matching.
  static bool is_word(char32_t code);

 private:
  static constexpr char32_t kTableSize = 0x10000;

  Unicode();
  static CharClass search_class(char32_t code);
  static bool search_nfc_unstable(char32_t code);

  CharClass classes_[kTableSize];
  bool nfc_unstable_[kTableSize];
};

}  // namespace feedmill
