#pragma once

#include <span>
#include <string_view>

#include "tokenizer/unicode.h"

namespace feedmill {

enum class Contractions : uint8_t { kNone, kSeparate, kAttached };

/// A well-known split pattern as data. The defaults describe cl100k, the pattern of Llama 3.
struct SplitRules {
  /// Any one character but a newline, letter or digit may lead a word; else only a space may.
  bool anything_leads_word = true;
  /// Marks belong to words and not to punctuation.
  bool marks_are_letters = false;
  /// A word ends where lower case gives way to upper case.
  bool splits_on_case = false;
  Contractions contractions = Contractions::kSeparate;
  bool contractions_ignore_case = true;
  /// The most digits in a word; 0 for any number, which a space may then lead.
  uint8_t digit_group = 3;
  /// Newlines trail punctuation, and a run of white space splits after its last newline.
  bool newlines_end_words = true;
  bool slashes_trail_punctuation = false;
  /// A Digits step has cut out every digit before the pattern runs.
  bool digits_are_isolated = false;

  CharClasses digits() const { return digits_are_isolated ? kDigit | kNewDigit : kDigit; }
};

struct KnownPattern {
  std::string_view regex;
  SplitRules rules;
};

/// The patterns that need no regex engine. The first is GPT-2's.
std::span<const KnownPattern> known_patterns();

/// The end of the word that starts at `word`, in a valid UTF-8 text that ends at `end`.
const char* find_word_end(const SplitRules& rules, const char* word, const char* end);

/// Whether a padded text of up to 16 bytes is like " Word", which is one word by any rules: ASCII
/// letters, with at most a space and a capital in front. Most words that are new are.
bool is_plain_word(std::string_view text);

/// Whether the two sides of a text, split between these characters, give the words of the whole.
bool is_safe_cut(const SplitRules& rules, char32_t left, char32_t right);

}  // namespace feedmill
