#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "tokenizer/definition_fwd.h"
#include "tokenizer/vocabulary.h"

namespace feedmill {

/// A string that becomes one id wherever it stands, before the model sees the text.
struct AddedToken {
  std::string content;
  TokenId id = 0;
  bool special = false;
  bool normalized = false;  ///< Looked for in the normalized text, not the raw one.
  bool single_word = false;
  bool strips_left = false;
  bool strips_right = false;
};

/// The added tokens of a whole tokenizer.json. Their ids follow from the vocabulary and their
/// order, whatever the file says.
std::vector<AddedToken> read_added_tokens(const Definition& tokenizer,
                                          const Vocabulary& vocabulary);

/// Finds added tokens in padded text: the leftmost first, and there the longest.
class AddedTokenFinder {
 public:
  AddedTokenFinder() = default;
  explicit AddedTokenFinder(std::vector<AddedToken> tokens);

  /// Calls `on_text(part)` and `on_token(id)` in the order of the text. No part is empty.
  template <class OnText, class OnToken>
  void split(std::string_view text, const OnText& on_text, const OnToken& on_token) const {
    size_t search_from = 0;
    size_t taken = 0;
    while (const std::optional<Match> match = find(text, search_from, taken)) {
      if (taken < match->start) on_text(text.substr(taken, match->start - taken));
      if (match->start < match->end) on_token(match->id);
      taken = match->end;
    }
    if (taken < text.size()) on_text(text.substr(taken));
  }

  /// Whether a token covers `offset`, or begins or ends there.
  bool touches(std::string_view text, size_t offset) const;
  /// The size of the longest token.
  size_t reach() const { return reach_; }

 private:
  struct Match {
    size_t start;  // With the white space that the token swallows.
    size_t end;
    TokenId id;
  };
  struct Node {
    std::string bytes;  // The child for bytes[i] is children[i].
    std::vector<uint32_t> children;
    std::optional<uint32_t> token;
  };

  std::optional<Match> find(std::string_view text, size_t& search_from, size_t taken) const;
  const AddedToken* longest_prefix(std::string_view text) const;

  std::vector<AddedToken> tokens_;
  std::vector<Node> trie_{1};
  std::string second_bytes_;  // Empty if any byte may follow a token's first.
  size_t reach_ = 0;
};

}  // namespace feedmill
