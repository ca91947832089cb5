#pragma once

#include <functional>
#include <optional>
#include <string_view>
#include <vector>

#include "tokenizer/definition_fwd.h"
#include "tokenizer/split_rules.h"

namespace feedmill {

/// Splits a normalized text into the words that the model sees.
class PreTokenizer {
 public:
  using WordSink = std::function<void(std::string_view word)>;
  using Step = std::function<void(std::string_view text, const WordSink& sink)>;

  /// Reads the pre-tokenizer of a whole tokenizer.json.
  explicit PreTokenizer(const Definition& tokenizer);

  /// Set where SpanScanner and find_word_end() do all that the steps do, but for the prefix space.
  const std::optional<SplitRules>& rules() const { return rules_; }
  /// Whether a text that starts with no space gets one.
  bool adds_prefix_space() const { return adds_prefix_space_; }

  /// The plain way, which serves any pattern: runs step after step. Words are not padded.
  void split(std::string_view text, const WordSink& sink) const { run_from(0, text, sink); }

 private:
  void run_from(size_t step, std::string_view text, const WordSink& sink) const;

  std::vector<Step> steps_;
  std::optional<SplitRules> rules_;
  bool adds_prefix_space_ = false;
};

}  // namespace feedmill
