#include "tokenizer/vocabulary.h"

#include <algorithm>
#include <bit>

#define XXH_INLINE_ALL
#include <xxhash.h>

namespace feedmill {

Vocabulary::Vocabulary(size_t capacity) : slots_(std::bit_ceil(3 * capacity + 1)) {
  entries_.reserve(capacity);
}

size_t Vocabulary::find_slot(std::string_view token) const {
  const size_t mask = slots_.size() - 1;
  size_t slot = XXH3_64bits(token.data(), token.size()) & mask;
  for (; slots_[slot] != 0; slot = (slot + 1) & mask) {
    const Entry& entry = entries_[slots_[slot] - 1];
    if (std::string_view(&text_[entry.offset], entry.size) == token) break;
  }
  return slot;
}

void Vocabulary::set(std::string_view token, TokenId id) {
  id_end_ = std::max(id_end_, id + 1);
  uint32_t& slot = slots_[find_slot(token)];
  if (slot != 0) {
    entries_[slot - 1].id = id;
    return;
  }
  entries_.push_back(
      {static_cast<uint32_t>(text_.size()), static_cast<uint32_t>(token.size()), id});
  text_ += token;
  slot = static_cast<uint32_t>(entries_.size());
}

std::optional<TokenId> Vocabulary::find(std::string_view token) const {
  const uint32_t slot = slots_[find_slot(token)];
  if (slot == 0) return std::nullopt;
  return entries_[slot - 1].id;
}

}  // namespace feedmill
