#include "tokenizer/encoder.h"

#include "base/simd.h"
#include "support.h"

namespace feedmill {
namespace {

class Encoding : public OnEachSimdTarget {};

TEST_P(Encoding, ThroughTheScannerEqualsThePlainPipeline) {
  std::mt19937 random(2);
  for (const KnownPattern& known : known_patterns()) {
    for (const bool extras : {false, true}) {
      const Tokenizer fast = make_tokenizer({known.regex, false, extras, extras});
      const Tokenizer plain = make_tokenizer({known.regex, true, extras, extras});
      ASSERT_TRUE(fast.pipeline().pre_tokenizer.rules());
      ASSERT_FALSE(plain.pipeline().pre_tokenizer.rules());
      for (int round = 0; round < 200; ++round) {
        const std::string text = random_text(random, round % 40 == 0 ? 3000 : round);
        ASSERT_EQ(fast.encode(text), plain.encode(text)) << known.regex << '\n' << text;
      }
    }
  }
}

TEST_P(Encoding, MergesShortWordsInBatchesAsItMergesLongOnes) {
  std::mt19937 random(3);
  constexpr TokenId kTokens = 40;
  MergeTable table(900);  // Crowded enough for buckets to spill.
  for (int merge = 0; merge < 900; ++merge)
    table.add(random() % kTokens, random() % kTokens, random() % kTokens);
  using Word = MergeTable::ShortWord;
  std::vector<Word> words(300);
  std::vector<std::vector<TokenId>> expected;
  for (Word& word : words) {
    word.size = random() % (Word::kMaxSymbols + 1);
    word.live = ~uint64_t{0} >> (Word::kMaxSymbols - word.size);
    std::ranges::fill(word.symbols, MergeTable::kNoToken);
    std::generate_n(&word.symbols[1], word.size, [&] { return random() % kTokens; });
    std::ranges::fill(word.candidates, ~uint32_t{0});
    for (size_t slot = 1; slot < word.size; ++slot) {
      word.candidates[slot] =
          Word::candidate(table.rank_of(word.symbols[slot], word.symbols[slot + 1]), slot);
    }
    table.merge(expected.emplace_back(&word.symbols[1], &word.symbols[1 + word.size]));
  }
  table.merge(words);
  for (size_t index = 0; const Word& word : words) {
    std::vector<TokenId> merged;
    for (size_t slot = 1; slot <= word.size; ++slot) {
      if ((word.live >> slot & 1) != 0) merged.push_back(word.symbols[slot]);
    }
    EXPECT_EQ(merged, expected[index++]);
  }
}

INSTANTIATE_TEST_SUITE_P(, Encoding, testing::ValuesIn(simd_targets()));

TEST(Cuts, NeverChangeTheIds) {
  std::mt19937 random(4);
  size_t cuts = 0;
  for (const KnownPattern& known : known_patterns()) {
    for (int variant = 0; variant < 4; ++variant) {
      const Tokenizer tokenizer =
          make_tokenizer({known.regex, false, variant % 2 == 1, variant / 2 == 1});
      for (int round = 0; round < 100; ++round) {
        const std::string text = random_text(random, 50);
        const std::vector<int32_t> whole = tokenizer.encode(text);
        for (size_t seen = 0, earliest = 0; seen <= text.size(); ++seen) {
          const auto cut = tokenizer.pipeline().find_last_cut(text.substr(0, seen), earliest);
          if (!cut) continue;
          std::vector<int32_t> joined = tokenizer.encode(text.substr(0, *cut));
          std::ranges::copy(tokenizer.encode(text.substr(*cut)), std::back_inserter(joined));
          ASSERT_EQ(joined, whole) << known.regex << '\n' << text << "\ncut at " << *cut;
          earliest = *cut + 1;
          ++cuts;
        }
      }
    }
  }
  EXPECT_GT(cuts, 10'000);
}

TEST(WordCache, NeverAnswersWronglyAsItGrowsAndStartsAfresh) {
  WordCache<int32_t> cache;
  std::vector<int32_t> ids(100);
  std::vector<int32_t> found(100);
  const auto key_of = [](int32_t word) {
    return WordKey{static_cast<uint64_t>(word), uint64_t{4} << 56};
  };
  const auto count_of = [](int32_t word) { return word % 3 == 0 ? word % 4 : 40 + word % 40; };
  int hits = 0;
  for (int32_t word = 0; word < 400'000; ++word) {
    cache.maintain();
    std::ranges::fill(ids, word);
    cache.insert(key_of(word), std::span(ids).first(count_of(word)));
    const int32_t earlier = word / 10 * 9;
    if (int32_t* out = found.data();
        cache.read(*cache.bucket_of(key_of(earlier)), key_of(earlier), out)) {
      ASSERT_EQ(std::vector(found.data(), out), std::vector(count_of(earlier), earlier));
      ++hits;
    }
  }
  EXPECT_GT(hits, 200'000);
}

}  // namespace
}  // namespace feedmill
