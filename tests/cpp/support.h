#pragma once

#include <gtest/gtest.h>

#include <random>
#include <span>
#include <string>
#include <string_view>

#include "base/file_system.h"
#include "feedmill/tokenizer.h"

namespace feedmill {

/// A folder that is removed with all that is in it.
class TemporaryFolder {
 public:
  TemporaryFolder();
  ~TemporaryFolder();
  TemporaryFolder(const TemporaryFolder&) = delete;
  TemporaryFolder& operator=(const TemporaryFolder&) = delete;

  Path operator/(std::string_view name) const { return path_ / name; }
  Path write(std::string_view name, std::string_view content) const;

 private:
  Path path_;
};

/// Runs a test once on each instruction set that this CPU has. Instantiate with simd_targets().
class OnEachSimdTarget : public testing::TestWithParam<std::string> {
 protected:
  void SetUp() override;
  void TearDown() override;
};

/// A character of each kind that some split pattern tells apart.
std::span<const std::string_view> sample_characters();
/// Drawn from a few of the samples and a few longer strings, so that runs are common.
std::string random_text(std::mt19937& random, size_t length);

struct TokenizerSpec {
  std::string_view pattern;
  /// Disguises the pattern, so that the regex engine runs it and the scanner does not.
  bool plain = false;
  bool isolates_digits = false;
  bool composes = false;
};

/// A byte-level BPE whose merges join sample characters of every kind, so that any wrong split
/// changes the ids. It has a raw added token, "<end>", and a normalized one, "s.".
Tokenizer make_tokenizer(const TokenizerSpec& spec);

}  // namespace feedmill
