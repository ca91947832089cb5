#pragma once

#include <functional>
#include <memory>
#include <string_view>

struct re_pattern_buffer;

namespace feedmill {

/// A pattern for Oniguruma, the engine of `tokenizers`. Safe to use from many threads.
class Regex {
 public:
  enum class Syntax : uint8_t { kPattern, kLiteral };

  explicit Regex(std::string_view pattern, Syntax syntax = Syntax::kPattern);

  using OnMatch = std::function<void(std::string_view match)>;
  /// Finds the matches in valid UTF-8 `text`. An empty one never touches the one before it.
  void for_each_match(std::string_view text, const OnMatch& on_match) const;

 private:
  std::shared_ptr<re_pattern_buffer> compiled_;
};

}  // namespace feedmill
