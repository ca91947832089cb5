#include "tokenizer/added_tokens.h"

#include <algorithm>
#include <unordered_map>

#include "base/utf8.h"
#include "tokenizer/definition.h"
#include "tokenizer/scanner.h"
#include "tokenizer/unicode.h"

namespace feedmill {
namespace {

bool is_space(Character character) { return Unicode::tables().class_of(character.code) == kSpace; }

size_t skip_spaces_back(std::string_view text, size_t offset) {
  while (offset > 0) {
    const Character character = decode_previous_character(text.data() + offset);
    if (!is_space(character)) break;
    offset -= character.size;
  }
  return offset;
}

size_t skip_spaces(std::string_view text, size_t offset) {
  while (offset < text.size()) {
    const Character character = decode_character(&text[offset]);
    if (!is_space(character)) break;
    offset += character.size;
  }
  return offset;
}

bool has_word_beside(std::string_view text, size_t start, size_t end) {
  return (start > 0 && Unicode::is_word(decode_previous_character(&text[start]).code)) ||
         (end < text.size() && Unicode::is_word(decode_character(&text[end]).code));
}

}  // namespace

std::vector<AddedToken> read_added_tokens(const Definition& tokenizer,
                                          const Vocabulary& vocabulary) {
  std::vector<AddedToken> tokens;
  const auto entries = optional_field<simdjson::dom::array>(tokenizer, "added_tokens");
  if (!entries) return tokens;
  std::unordered_map<std::string_view, size_t> positions;
  auto next_id = static_cast<TokenId>(vocabulary.size());
  for (const Definition entry : *entries) {
    const auto content = required_field<std::string_view>(entry, "content");
    if (content.empty()) continue;
    const auto [position, is_new] = positions.try_emplace(content, tokens.size());
    if (is_new) {
      const std::optional<TokenId> known = vocabulary.find(content);
      tokens.push_back({std::string(content), known ? *known : next_id++});
    }
    AddedToken& token = tokens[position->second];
    token.special = required_field<bool>(entry, "special");
    token.normalized = required_field<bool>(entry, "normalized");
    token.single_word = required_field<bool>(entry, "single_word");
    token.strips_left = required_field<bool>(entry, "lstrip");
    token.strips_right = required_field<bool>(entry, "rstrip");
  }
  if (next_id > kIdLimit) fail(ErrorKind::kUnsupported, "more than {} tokens", kIdLimit);
  return tokens;
}

AddedTokenFinder::AddedTokenFinder(std::vector<AddedToken> tokens) : tokens_(std::move(tokens)) {
  bool has_single_byte = false;
  for (uint32_t index = 0; index < tokens_.size(); ++index) {
    const std::string& content = tokens_[index].content;
    size_t node = 0;
    for (const char byte : content) {
      const size_t edge = std::min(trie_[node].bytes.find(byte), trie_[node].bytes.size());
      if (edge == trie_[node].bytes.size()) {
        trie_[node].bytes += byte;
        trie_[node].children.push_back(static_cast<uint32_t>(trie_.size()));
        trie_.emplace_back();
      }
      node = trie_[node].children[edge];
    }
    if (!trie_[node].token) trie_[node].token = index;
    reach_ = std::max(reach_, content.size());
    has_single_byte |= content.size() == 1;
    if (second_bytes_.find(content[1]) == std::string::npos) second_bytes_ += content[1];
  }
  if (has_single_byte) second_bytes_.clear();
}

const AddedToken* AddedTokenFinder::longest_prefix(std::string_view text) const {
  const AddedToken* longest = nullptr;
  const Node* node = trie_.data();
  for (const char byte : text) {
    const size_t edge = node->bytes.find(byte);
    if (edge == std::string::npos) break;
    node = &trie_[node->children[edge]];
    if (node->token) longest = &tokens_[*node->token];
  }
  return longest;
}

std::optional<AddedTokenFinder::Match> AddedTokenFinder::find(std::string_view text,
                                                              size_t& search_from,
                                                              size_t taken) const {
  while (!tokens_.empty() && search_from < text.size()) {
    const size_t start =
        search_from + find_byte_pair(text.substr(search_from), trie_[0].bytes, second_bytes_);
    const AddedToken* token = longest_prefix(text.substr(start));
    search_from = start + (token != nullptr ? token->content.size() : 1);
    if (token == nullptr) continue;
    if (token->single_word && has_word_beside(text, start, search_from)) continue;
    return Match{token->strips_left ? std::max(skip_spaces_back(text, start), taken) : start,
                 token->strips_right ? skip_spaces(text, search_from) : search_from, token->id};
  }
  return std::nullopt;
}

bool AddedTokenFinder::touches(std::string_view text, size_t offset) const {
  for (size_t start = offset - std::min(offset, reach_); start <= offset; ++start) {
    const AddedToken* token = longest_prefix(text.substr(start));
    if (token != nullptr && start + token->content.size() >= offset) return true;
  }
  return false;
}

}  // namespace feedmill
