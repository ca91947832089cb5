#pragma once

#include <optional>

#include "feedmill/prepare.h"
#include "tokenizer/vocabulary.h"

namespace feedmill {

/// The id that is to follow each document, if any. Fails if it cannot be told.
std::optional<TokenId> choose_eos(const Eos& eos, const Tokenizer& tokenizer);

}  // namespace feedmill
