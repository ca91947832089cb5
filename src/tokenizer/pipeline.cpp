#include "tokenizer/pipeline.h"

#include <algorithm>

#include "base/utf8.h"
#include "tokenizer/encoder.h"

namespace feedmill {
namespace {

constexpr size_t kMaxCharacterSize = 4;

AddedTokenFinder finder_for(std::vector<AddedToken> tokens, const Normalizer* normalizer) {
  std::erase_if(tokens,
                [&](const auto& token) { return token.normalized != (normalizer != nullptr); });
  if (normalizer != nullptr) {
    TextBuffer padded;
    TextBuffer scratch;
    for (AddedToken& token : tokens) {
      padded.assign(token.content);
      token.content = normalizer->apply({padded.begin(), padded.end()}, scratch);
    }
  }
  return AddedTokenFinder(std::move(tokens));
}

TokenId find_id_end(const Vocabulary& vocabulary, const std::vector<AddedToken>& added_tokens) {
  TokenId end = vocabulary.id_end();
  for (const AddedToken& token : added_tokens) end = std::max(end, token.id + 1);
  return end;
}

}  // namespace

Pipeline::Pipeline(const Definition& tokenizer, Digest digest)
    : model(tokenizer),
      normalizer(tokenizer),
      pre_tokenizer(tokenizer),
      added_tokens(read_added_tokens(tokenizer, model.vocabulary())),
      raw_tokens(finder_for(added_tokens, nullptr)),
      normalized_tokens(finder_for(added_tokens, &normalizer)),
      digest(digest),
      id_end(find_id_end(model.vocabulary(), added_tokens)) {}

Pipeline::~Pipeline() = default;

std::optional<TokenId> Pipeline::token_to_id(std::string_view token) const {
  const auto added = std::ranges::find(added_tokens, token, &AddedToken::content);
  return added != added_tokens.end() ? added->id : model.vocabulary().find(token);
}

std::optional<size_t> Pipeline::find_last_cut(std::string_view start, size_t earliest) const {
  // Enough to see any added token at a cut, the character after it, and whether that combines.
  const size_t context =
      std::max(raw_tokens.reach(), normalized_tokens.reach()) + 4 * kMaxCharacterSize;
  if (!pre_tokenizer.rules() || start.size() <= context) return std::nullopt;
  for (size_t offset = start.size() - context - 1; offset >= std::max(earliest, context);
       --offset) {
    if (is_cut(start, offset, context)) return offset;
  }
  return std::nullopt;
}

bool Pipeline::is_cut(std::string_view text, size_t offset, size_t context) const {
  if (is_continuation(text[offset])) return false;
  if (pre_tokenizer.adds_prefix_space() && text[offset] != ' ') return false;
  const auto character_start = [&](size_t at) {
    for (size_t step = 1; step < kMaxCharacterSize && is_continuation(text[at]); ++step) --at;
    return at;
  };
  const char32_t left = decode_character(&text[character_start(offset - 1)]).code;
  const char32_t right = decode_character(&text[offset]).code;
  if (!normalizer.is_inert(left) || !normalizer.is_inert(right) ||
      !is_safe_cut(*pre_tokenizer.rules(), left, right)) {
    return false;
  }
  if (raw_tokens.touches(text, offset) || normalized_tokens.touches(text, offset)) return false;
  if (normalized_tokens.reach() == 0) return true;
  // Normalized tokens were looked for in raw text, which is only sound where the two are alike.
  const size_t end = offset + context - kMaxCharacterSize;
  for (size_t at = character_start(offset - context + kMaxCharacterSize); at < end;) {
    const Character character = decode_character(&text[at]);
    if (!normalizer.is_inert(character.code)) return false;
    at += character.size;
  }
  return true;
}

}  // namespace feedmill
