#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "tokenizer/split_rules.h"

// The tokenizer's vector kernels. Every text given to them must be padded (see kPadding).

namespace feedmill {

/// Cuts a text into spans: runs of whole words that split the same way alone as in their text.
///
/// A span is mostly one word. The hard corners of a pattern (contractions, digit groups, changes
/// of case) are left inside spans, for find_word_end() to settle when a span is first seen.
class SpanScanner {
 public:
  static constexpr size_t kBlockSize = 64;
  /// The most bytes that one call of scan() covers.
  static constexpr size_t kWindowSize = 64 * kBlockSize;
  /// The room that scan() needs for its output.
  static constexpr size_t kMaxCuts = kWindowSize + kBlockSize;

  /// No UTF-8 has this byte. It ends one text and starts another, and is a span by itself.
  static constexpr char kSeparator = '\xFF';

  /// `text` is valid UTF-8 but for separators, not empty, and shorter than 4 GiB.
  SpanScanner(const SplitRules& rules, std::string_view text) : rules(rules), text(text) {}

  bool done() const { return position >= text.size(); }

  /// Writes the offsets at which spans end in the next window, and returns their number. The last
  /// offset of all is the text's size.
  size_t scan(uint32_t* cuts);

  /// One bit for each byte of a block, set for all bytes of a character in that class.
  struct Classes {
    uint64_t letter = 0;
    uint64_t digit = 0;
    uint64_t space = 0;
    uint64_t ascii_space = 0;
    uint64_t newline = 0;
    uint64_t slash = 0;
    uint64_t separator = 0;
    uint64_t attachable = 0;  ///< Marks and apostrophes, which may continue a word.
  };

  // The state that the kernel carries from block to block.
  const SplitRules& rules;
  std::string_view text;
  size_t position = 0;
  Classes previous;
  uint64_t previous_cuts = 0;
};

/// The offset of the first byte that is in `first` and followed by one in `second` (by any, if
/// that is empty), or the text's size. The following byte may lie in the padding.
size_t find_byte_pair(std::string_view text, std::string_view first, std::string_view second);

/// The offset of the first byte that is at least `bound`, or the text's size. `bound` > 0x80.
size_t find_byte_from(std::string_view text, uint8_t bound);

}  // namespace feedmill
