#include "tokenizer/scanner.h"

#include <vector>

#include "base/bytes.h"
#include "base/memory.h"
#include "base/simd.h"
#include "support.h"
#include "tokenizer/regex.h"

namespace feedmill {
namespace {

using Words = std::vector<std::string_view>;

void split_by_rules(const SplitRules& rules, std::string_view text, Words& words) {
  for (const char* end = text.data() + text.size(); !text.empty();) {
    words.emplace_back(text.data(), find_word_end(rules, text.data(), end));
    text.remove_prefix(words.back().size());
  }
}

Words split_by_spans(const SplitRules& rules, std::string_view text) {
  static TextBuffer padded;
  padded.assign(text);
  padded.append(std::string_view("\xF7 s1"));  // What follows a text must not matter.
  Words words;
  static std::vector<uint32_t> cuts(SpanScanner::kMaxCuts);
  uint32_t start = 0;
  for (SpanScanner scanner(rules, {padded.data(), text.size()}); !scanner.done();) {
    for (const uint32_t end : std::span(cuts).first(scanner.scan(cuts.data()))) {
      EXPECT_LT(start, end);
      split_by_rules(rules, text.substr(start, end - start), words);
      start = end;
    }
  }
  return words;
}

template <class Visit>
void for_each_short_text(const std::string& start, int length, const Visit& visit) {
  if (!start.empty()) visit(start);
  if (length == 0) return;
  for (const std::string_view character : sample_characters()) {
    for_each_short_text(start + std::string(character), length - 1, visit);
  }
}

TEST(SplitRules, GiveTheWordsOfTheirPatternsOnAllShortTexts) {
  for (const KnownPattern& known : known_patterns()) {
    const Regex regex(known.regex);
    for_each_short_text("", 4, [&](const std::string& text) {
      Words words;
      split_by_rules(known.rules, text, words);
      Words matches;
      regex.for_each_match(text, [&](std::string_view match) { matches.push_back(match); });
      ASSERT_EQ(words, matches) << known.regex;
    });
  }
}

class Scanner : public OnEachSimdTarget {
 protected:
  static void check(const std::string& text) {
    for (const KnownPattern& known : known_patterns()) {
      for (const bool isolated : {false, true}) {
        SplitRules rules = known.rules;
        rules.digits_are_isolated = isolated;
        Words words;
        split_by_rules(rules, text, words);
        ASSERT_EQ(split_by_spans(rules, text), words) << known.regex << " isolated " << isolated;
      }
    }
  }
};

TEST_P(Scanner, KeepsTheWordsOfAllShortTextsAtEachPlaceAroundABlocksEnd) {
  for_each_short_text("", 3, [](const std::string& text) {
    check(text);
    for (size_t before = 1; before <= text.size(); ++before) {
      check(std::string(SpanScanner::kBlockSize - before, '-') + text);
    }
  });
}

TEST_P(Scanner, KeepsTheWordsOfRandomTexts) {
  std::mt19937 random(1);
  for (int round = 0; round < 600; ++round)
    check(random_text(random, round % 50 == 0 ? 5000 : 1 + round % 90));
}

TEST_P(Scanner, FindsBytesOnlyInsideTheText) {
  TextBuffer padded;
  for (size_t offset = 0; offset < 200; ++offset) {
    padded.assign(std::string(offset, '<') + "<|\xCB\xCC");
    const std::string_view text = bytes_of(padded);
    EXPECT_EQ(find_byte_pair(text, "[<", "s|"), offset);
    EXPECT_EQ(find_byte_pair(text, "|", ""), offset + 1);
    EXPECT_EQ(find_byte_from(text, 0xCC), offset + 3);
    EXPECT_EQ(find_byte_from(text.substr(0, offset), 0xCC), offset);
  }
}

INSTANTIATE_TEST_SUITE_P(, Scanner, testing::ValuesIn(simd_targets()));

}  // namespace
}  // namespace feedmill
