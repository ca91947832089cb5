#include "tokenizer/pre_tokenizer.h"

#include <algorithm>
#include <string>

#include "base/utf8.h"
#include "tokenizer/definition.h"
#include "tokenizer/regex.h"

namespace feedmill {
namespace {

using Step = PreTokenizer::Step;
using WordSink = PreTokenizer::WordSink;
using FindMatches = std::function<void(std::string_view, const Regex::OnMatch&)>;

enum class Behavior : uint8_t { kRemoved, kIsolated, kWithPrevious, kWithNext, kContiguous };

Behavior parse_behavior(std::string_view name) {
  if (name == "Removed") return Behavior::kRemoved;
  if (name == "Isolated") return Behavior::kIsolated;
  if (name == "MergedWithPrevious") return Behavior::kWithPrevious;
  if (name == "MergedWithNext") return Behavior::kWithNext;
  if (name == "Contiguous") return Behavior::kContiguous;
  fail_unsupported("split behavior", name);
}

bool joins(Behavior behavior, bool left_is_delimiter, bool right_is_delimiter) {
  switch (behavior) {
    case Behavior::kWithPrevious:
      return !left_is_delimiter && right_is_delimiter;
    case Behavior::kWithNext:
      return left_is_delimiter && !right_is_delimiter;
    case Behavior::kContiguous:
      return left_is_delimiter == right_is_delimiter;
    default:
      return false;
  }
}

// The delimiters are the matches or, with `invert`, the stretches between them.
Step split_step(FindMatches find, Behavior behavior, bool invert) {
  return [find = std::move(find), behavior, invert](std::string_view text, const WordSink& sink) {
    const char* word = text.data();
    const char* position = word;
    bool in_delimiter = false;
    const auto end_word = [&] {
      const bool removed = behavior == Behavior::kRemoved && in_delimiter;
      if (word < position && !removed) sink({word, position});
      word = position;
    };
    const auto take_until = [&](const char* end, bool is_delimiter) {
      if (!joins(behavior, in_delimiter, is_delimiter)) end_word();
      position = end;
      in_delimiter = is_delimiter;
    };
    find(text, [&](std::string_view match) {
      if (position < match.data()) take_until(match.data(), invert);
      take_until(match.data() + match.size(), !invert);
    });
    if (const char* end = text.data() + text.size(); position < end) take_until(end, invert);
    end_word();
  };
}

FindMatches matches_of(const Regex& regex) {
  return std::bind_front(&Regex::for_each_match, regex);
}

void find_digits(std::string_view text, const Regex::OnMatch& on_match) {
  for (size_t offset = 0; offset < text.size();) {
    const Character character = decode_character(&text[offset]);
    if ((Unicode::tables().class_of(character.code) & (kDigit | kNewDigit)) != 0) {
      on_match(text.substr(offset, character.size));
    }
    offset += character.size;
  }
}

void add_prefix_space(std::string_view text, const WordSink& sink) {
  if (text.starts_with(' ')) {
    sink(text);
  } else {
    sink(fmt::format(" {}", text));
  }
}

// A step, and what it is to someone who looks for a chain that the scanner can stand in for.
struct ParsedStep {
  enum class Role : uint8_t { kOther, kPrefixSpace, kSingleDigits, kKnownPattern };

  Step run;
  Role role = Role::kOther;
  SplitRules rules = {};
};
using Role = ParsedStep::Role;

ParsedStep pattern_step(std::string_view pattern, Behavior behavior, bool invert) {
  ParsedStep step{split_step(matches_of(Regex(pattern)), behavior, invert)};
  // The known patterns match every character, so keeping the matches alone isolates them.
  const bool isolates =
      behavior == Behavior::kIsolated || (behavior == Behavior::kRemoved && invert);
  const auto known = std::ranges::find(known_patterns(), pattern, &KnownPattern::regex);
  if (isolates && known != known_patterns().end()) {
    step.role = Role::kKnownPattern;
    step.rules = known->rules;
  }
  return step;
}

ParsedStep parse_split(Definition split) {
  const Behavior behavior = parse_behavior(required_field<std::string_view>(split, "behavior"));
  const bool invert = optional_field<bool>(split, "invert").value_or(false);
  const Definition pattern = required_field(split, "pattern");
  if (const auto literal = optional_field<std::string_view>(pattern, "String")) {
    return {split_step(matches_of(Regex(*literal, Regex::Syntax::kLiteral)), behavior, invert)};
  }
  return pattern_step(required_field<std::string_view>(pattern, "Regex"), behavior, invert);
}

ParsedStep parse_digits(Definition digits) {
  if (required_field<bool>(digits, "individual_digits")) {
    return {split_step(find_digits, Behavior::kIsolated, false), Role::kSingleDigits};
  }
  return {split_step(find_digits, Behavior::kContiguous, false)};
}

// ByteLevel's mapping of bytes to characters is no step here: the model works on the bytes.
std::vector<ParsedStep> parse_steps(Definition tokenizer) {
  std::vector<ParsedStep> steps;
  bool byte_level = false;
  for_each_step(optional_field(tokenizer, "pre_tokenizer"), "pretokenizers", [&](Definition step) {
    const std::string_view type = type_of(step);
    if (byte_level) fail_unsupported("pre-tokenizer after ByteLevel", type);
    if (type == "Split") {
      steps.push_back(parse_split(step));
    } else if (type == "Digits") {
      steps.push_back(parse_digits(step));
    } else if (type == "ByteLevel") {
      byte_level = true;
      if (required_field<bool>(step, "add_prefix_space")) {
        steps.push_back({add_prefix_space, Role::kPrefixSpace});
      }
      if (optional_field<bool>(step, "use_regex").value_or(true)) {
        steps.push_back(pattern_step(known_patterns().front().regex, Behavior::kIsolated, false));
      }
    } else {
      fail_unsupported("pre-tokenizer", type);
    }
  });
  if (!byte_level) fail_unsupported("model", "BPE without the ByteLevel pre-tokenizer");
  return steps;
}

}  // namespace

PreTokenizer::PreTokenizer(const Definition& tokenizer) {
  std::vector<ParsedStep> steps = parse_steps(tokenizer);
  if (!steps.empty() && steps.back().role == Role::kKnownPattern) {
    const Role first = steps.front().role;
    if (steps.size() == 1 ||
        (steps.size() == 2 && (first == Role::kPrefixSpace || first == Role::kSingleDigits))) {
      rules_ = steps.back().rules;
      rules_->digits_are_isolated = first == Role::kSingleDigits;
      adds_prefix_space_ = first == Role::kPrefixSpace;
    }
  }
  for (ParsedStep& step : steps) steps_.push_back(std::move(step.run));
}

void PreTokenizer::run_from(size_t step, std::string_view text, const WordSink& sink) const {
  if (step == steps_.size()) {
    sink(text);
  } else {
    steps_[step](text, [&](std::string_view part) { run_from(step + 1, part, sink); });
  }
}

}  // namespace feedmill
