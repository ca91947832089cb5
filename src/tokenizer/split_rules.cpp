#include "tokenizer/split_rules.h"

#include "base/bytes.h"
#include "base/utf8.h"

namespace feedmill {
namespace {

// Pattern strings are compared whole, so they stand here exactly as tokenizer files have them.
#define CONTRACTIONS R"((?i:'s|'t|'re|'ve|'m|'ll|'d))"
#define LEAD R"([^\r\n\p{L}\p{N}]?)"
#define UPPER R"([\p{Lu}\p{Lt}\p{Lm}\p{Lo}\p{M}])"
#define LOWER R"([\p{Ll}\p{Lm}\p{Lo}\p{M}])"
#define SPACES R"(|\s*[\r\n]+|\s+(?!\S)|\s+)"

constexpr KnownPattern kKnownPatterns[] = {
    // GPT-2, RoBERTa, GPT-NeoX, SmolLM
    {R"('s|'t|'re|'ve|'m|'ll|'d| ?\p{L}+| ?\p{N}+| ?[^\s\p{L}\p{N}]+|\s+(?!\S)|\s+)",
     {.anything_leads_word = false,
      .contractions_ignore_case = false,
      .digit_group = 0,
      .newlines_end_words = false}},
    // cl100k, Llama 3
    {CONTRACTIONS "|" LEAD R"(\p{L}+|\p{N}{1,3}| ?[^\s\p{L}\p{N}]+[\r\n]*)" SPACES, {}},
    // Qwen 2 and 3
    {CONTRACTIONS "|" LEAD R"(\p{L}+|\p{N}| ?[^\s\p{L}\p{N}]+[\r\n]*)" SPACES, {.digit_group = 1}},
    // Qwen 3.5
    {CONTRACTIONS "|" LEAD R"([\p{L}\p{M}]+|\p{N}| ?[^\s\p{L}\p{M}\p{N}]+[\r\n]*)" SPACES,
     {.marks_are_letters = true, .digit_group = 1}},
    // o200k
    {LEAD UPPER "*" LOWER "+" CONTRACTIONS "?|" LEAD UPPER "+" LOWER "*" CONTRACTIONS
                R"(?|\p{N}{1,3}| ?[^\s\p{L}\p{N}]+[\r\n/]*)" SPACES,
     {.splits_on_case = true,
      .contractions = Contractions::kAttached,
      .slashes_trail_punctuation = true}},
    // Mistral's Tekken
    {LEAD UPPER "*" LOWER "+|" LEAD UPPER "+" LOWER R"(*|\p{N}| ?[^\s\p{L}\p{N}]+[\r\n/]*)" SPACES,
     {.splits_on_case = true,
      .contractions = Contractions::kNone,
      .digit_group = 1,
      .slashes_trail_punctuation = true}},
};

bool is_newline(char byte) { return byte == '\n' || byte == '\r'; }

// One method for each alternative of a pattern. Each returns the end of its match, or null.
class WordMatcher {
 public:
  WordMatcher(const SplitRules& rules, const char* end) : rules_(rules), end_(end) {}

  const char* word(const char* at) const {
    if (rules_.digits_are_isolated && is(at, rules_.digits())) return next(at);
    if (rules_.contractions == Contractions::kSeparate) {
      if (const char* match = contraction(at)) return match;
    }
    if (const char* match = rules_.splits_on_case ? cased_letters(at) : letters(at)) return match;
    if (const char* match = number(at)) return match;
    if (const char* match = punctuation(at)) return match;
    return white_space(at);
  }

 private:
  bool is(const char* at, CharClasses classes) const {
    return at < end_ && (unicode_.class_of(decode_character(at).code) & classes) != 0;
  }

  static const char* next(const char* at) { return at + decode_character(at).size; }

  const char* skip(const char* at, CharClasses classes) const {
    while (at < end_) {
      const Character character = decode_character(at);
      if ((unicode_.class_of(character.code) & classes) == 0) break;
      at += character.size;
    }
    return at;
  }

  const char* run_of(const char* at, CharClasses classes) const {
    const char* run_end = skip(at, classes);
    return run_end > at ? run_end : nullptr;
  }

  static const char* after_space(const char* at) { return *at == ' ' ? at + 1 : at; }

  const char* after_lead(const char* at) const {
    if (!rules_.anything_leads_word) return after_space(at);
    return is_newline(*at) || is(at, kLetters | kDigit) ? at : next(at);
  }

  const char* contraction(const char* at) const {
    if (at == end_ || *at != '\'') return nullptr;
    const std::string_view rest(at + 1, end_);
    const char fold = rules_.contractions_ignore_case ? 0x20 : 0;
    const auto has = [&](size_t index, char letter) {
      return index < rest.size() && (rest[index] | fold) == letter;
    };
    if (has(0, 's') || has(0, 't') || has(0, 'm') || has(0, 'd')) return at + 2;
    if (((has(0, 'r') || has(0, 'v')) && has(1, 'e')) || (has(0, 'l') && has(1, 'l')))
      return at + 3;
    constexpr std::string_view kLongS = "\u017F";
    return rules_.contractions_ignore_case && rest.starts_with(kLongS) ? at + 3 : nullptr;
  }

  const char* letters(const char* at) const {
    const CharClasses classes = rules_.marks_are_letters ? kLetters | kMark : kLetters;
    return run_of(is(at, classes) ? at : after_lead(at), classes);
  }

  // UPPER* LOWER+, where caseless letters and marks count as both.
  const char* ending_in_lower_case(const char* at) const {
    const char* last_caseless = nullptr;
    while (is(at, kUpper | kCaseless | kMark)) {
      if (!is(at, kUpper)) last_caseless = next(at);
      at = next(at);
    }
    return is(at, kLower) ? skip(at, kLower | kCaseless | kMark) : last_caseless;
  }

  const char* cased_letters(const char* at) const {
    const char* start = after_lead(at);
    const char* match = ending_in_lower_case(start);
    if (match == nullptr && is(at, kMark)) match = next(at);  // The lead is a word by itself.
    if (match == nullptr) match = run_of(start, kUpper);
    if (match == nullptr || rules_.contractions != Contractions::kAttached) return match;
    const char* with_contraction = contraction(match);
    return with_contraction != nullptr ? with_contraction : match;
  }

  const char* number(const char* at) const {
    if (rules_.digits_are_isolated) return nullptr;
    if (rules_.digit_group == 0) return run_of(after_space(at), kDigit);
    const char* match = at;
    for (int count = 0; count < rules_.digit_group && is(match, kDigit); ++count) {
      match = next(match);
    }
    return match > at ? match : nullptr;
  }

  const char* punctuation(const char* at) const {
    CharClasses classes = rules_.marks_are_letters ? kOther : kOther | kMark;
    if (!rules_.digits_are_isolated) classes |= kNewDigit;
    const char* match = run_of(after_space(at), classes);
    if (match == nullptr || !rules_.newlines_end_words) return match;
    while (match < end_ &&
           (is_newline(*match) || (rules_.slashes_trail_punctuation && *match == '/'))) {
      ++match;
    }
    return match;
  }

  const char* white_space(const char* at) const {
    const char* run_end = skip(at, kSpace);
    if (rules_.newlines_end_words) {
      for (const char* match = run_end; match > at; --match) {
        if (is_newline(match[-1])) return match;
      }
    }
    const bool text_ends =
        run_end == end_ || (rules_.digits_are_isolated && is(run_end, rules_.digits()));
    // The last character of a longer run is left to lead the next word.
    const char* last = run_end - decode_previous_character(run_end).size;
    return text_ends || last == at ? run_end : last;
  }

  const Unicode& unicode_ = Unicode::tables();
  const SplitRules& rules_;
  const char* end_;
};

}  // namespace

std::span<const KnownPattern> known_patterns() { return kKnownPatterns; }

const char* find_word_end(const SplitRules& rules, const char* word, const char* end) {
  return WordMatcher(rules, end).word(word);
}

bool is_plain_word(std::string_view text) {
  // The high bit of each byte from 'a' to 'z', packed into eight bits by the product.
  const auto lower_case_bits = [&](size_t offset) {
    constexpr uint64_t kEach = 0x0101010101010101;
    const auto bytes = load<uint64_t>(text.data() + offset);
    const uint64_t low = bytes & 0x7F * kEach;
    const uint64_t found = (low + (0x80 - 'a') * kEach) & ~(low + (0x7F - 'z') * kEach) & ~bytes;
    return (found >> 7 & kEach) * 0x0102040810204080 >> 56;
  };
  const size_t first = text.front() == ' ' ? 1 : 0;
  const uint64_t capital = static_cast<uint8_t>(text.data()[first] - 'A') < 26 ? 1 : 0;
  const uint64_t fitting = lower_case_bits(0) | lower_case_bits(8) << 8 | first | capital << first;
  return std::countr_one(fitting) >= std::ssize(text);
}

// The patterns never look behind, and look ahead only from white space. So any place that always
// starts a word is safe, provided that no white space comes before it.
bool is_safe_cut(const SplitRules& rules, char32_t left, char32_t right) {
  const CharClass before = Unicode::tables().class_of(left);
  const CharClass after = Unicode::tables().class_of(right);
  if ((before & kLetters) != 0) return (after & (kLetters | kMark)) == 0 && right != '\'';
  if ((before & rules.digits()) != 0) return (after & rules.digits()) == 0;
  return before != kSpace && right == ' ';
}

}  // namespace feedmill
