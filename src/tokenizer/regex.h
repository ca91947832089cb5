#pragma once

#include <memory>
#include <string_view>
#include <vector>

struct re_pattern_buffer;

namespace feedmill {

/// A pattern for Oniguruma, the engine of `tokenizers`. Safe to use from many threads.
class Regex {
 public:
  enum class Syntax : uint8_t { kPattern, kLiteral };

  explicit Regex(std::string_view pattern, Syntax syntax = Syntax::kPattern);

  /// The matches in valid UTF-8 `text`, in order. An empty one never touches the one before it.
  std::vector<std::string_view> find_all(std::string_view text) const;

 private:
  std::shared_ptr<re_pattern_buffer> compiled_;
};

}  // namespace feedmill
