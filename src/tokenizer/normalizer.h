#pragma once

#include <string_view>

#include "base/memory.h"
#include "tokenizer/definition_fwd.h"

namespace feedmill {

class Normalizer {
 public:
  /// Reads the normalizer of a whole tokenizer.json.
  explicit Normalizer(const Definition& tokenizer);

  /// Normalizes a padded text. The result is padded too: `text` itself, or a view of `scratch`.
  std::string_view apply(std::string_view text, TextBuffer& scratch) const;

  /// Whether the character comes through unchanged, and leaves the one before it so.
  bool is_inert(char32_t code) const;

 private:
  bool composes_ = false;
};

}  // namespace feedmill
