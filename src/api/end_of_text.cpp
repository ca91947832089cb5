#include "api/end_of_text.h"

#include "base/fail.h"

namespace feedmill {

std::optional<TokenId> choose_eos(const Eos& eos, const Tokenizer& tokenizer) {
  if (std::holds_alternative<NoEos>(eos)) return std::nullopt;
  if (const auto* token = std::get_if<std::string>(&eos)) {
    if (const auto id = tokenizer.token_to_id(*token)) return *id;
    fail(ErrorKind::kInvalidArgument, "the end-of-text token '{}' is not in the vocabulary",
         *token);
  }
  if (const auto* id = std::get_if<int64_t>(&eos)) {
    if (*id >= 0 && *id < tokenizer.vocab_size()) return *id;
    fail(ErrorKind::kInvalidArgument, "the end-of-text id {} is not in the vocabulary of {} tokens",
         *id, tokenizer.vocab_size());
  }
  if (const auto id = tokenizer.eos_id()) return *id;
  fail(ErrorKind::kInvalidArgument,
       "cannot tell which token ends a text for this tokenizer; name it with eos= (--eos), or do "
       "without one with eos=False (--no-eos)");
}

}  // namespace feedmill
