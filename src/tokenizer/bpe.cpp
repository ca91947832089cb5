#include "tokenizer/bpe.h"

#include <algorithm>
#include <bit>
#include <queue>
#include <string>

#include "base/job.h"
#include "base/utf8.h"
#include "tokenizer/definition.h"

namespace feedmill {
namespace {

constexpr size_t kShortWord = 64;  // Up to here, searching an array beats keeping a heap.
constexpr int kRankBits = 22;
constexpr uint64_t kFreeSlot = ~uint64_t{0};

// Vocabularies spell each byte as a printable character: itself if it is one, else one from U+0100.
struct Alphabet {
  std::array<char32_t, 256> character{};
  std::array<char, 0x200> byte{};

  constexpr Alphabet() {
    char32_t next_spare = 0x100;
    for (char32_t value = 0; value < 256; ++value) {
      const bool printable = (value > 0x20 && value < 0x7F) || (value > 0xA0 && value != 0xAD);
      character[value] = printable ? value : next_spare++;
      byte[character[value]] = static_cast<char>(value);
    }
  }
};
constexpr Alphabet kAlphabet;

void spell(std::string_view bytes, std::string& out) {
  out.clear();
  for (const char byte : bytes) {
    const char32_t code = kAlphabet.character[static_cast<uint8_t>(byte)];
    if (code < 0x80) {
      out += byte;
    } else {
      out += static_cast<char>(0xC0 | code >> 6);
      out += static_cast<char>(0x80 | (code & 0x3F));
    }
  }
}

// A token with a character from outside the alphabet never forms, so any byte will do for it.
char byte_of(Character character) { return kAlphabet.byte[character.code % kAlphabet.byte.size()]; }

uint64_t pair_of(TokenId left, TokenId right) { return uint64_t{left} * kIdLimit + right; }

void refuse_unsupported(Definition model) {
  // Old files give no type.
  std::string_view type = "WordLevel";
  if (optional_field(model, "max_input_chars_per_word")) type = "WordPiece";
  if (required_field(model, "vocab").is_array()) type = "Unigram";
  if (optional_field(model, "merges")) type = "BPE";
  type = optional_field<std::string_view>(model, "type").value_or(type);
  if (type != "BPE") fail_unsupported("model", type);
  if (optional_field<double>(model, "dropout").value_or(0) != 0) {
    fail_unsupported("BPE option", "dropout");
  }
  for (const char* affix : {"continuing_subword_prefix", "end_of_word_suffix"}) {
    if (!optional_field<std::string_view>(model, affix).value_or("").empty()) {
      fail_unsupported("BPE option", affix);
    }
  }
}

Vocabulary read_vocabulary(Definition model) {
  refuse_unsupported(model);
  const auto tokens = required_field<simdjson::dom::object>(model, "vocab");
  Vocabulary vocabulary(tokens.size());
  std::vector<bool> taken(kIdLimit);
  for (const auto [token, value] : tokens) {
    uint64_t id = 0;
    if (value.get(id) != simdjson::SUCCESS || id >= kIdLimit - 1) {
      fail(ErrorKind::kBadData, "the id of '{}' is not a number below {}", token, kIdLimit - 1);
    }
    if (taken[id]) fail(ErrorKind::kUnsupported, "two tokens have the id {}", id);
    taken[id] = true;
    vocabulary.set(token, static_cast<TokenId>(id));
  }
  return vocabulary;
}

}  // namespace

Bpe::Bpe(const Definition& tokenizer)
    : vocabulary_(read_vocabulary(required_field(tokenizer, "model"))) {
  const Definition model = required_field(tokenizer, "model");
  ignores_merges_ = optional_field<bool>(model, "ignore_merges").value_or(false);
  read_bytes(model);
  read_merges(model);
}

void Bpe::read_bytes(const Definition& model) {
  for (int value = 0; value < 256; ++value) {
    const char byte = static_cast<char>(value);
    byte_ids_[value] = find_bytes({&byte, 1}).value_or(kNoId);
    if (byte_ids_[value] != kNoId) continue;
    // A byte with no token vanishes or fuses with others, so its neighbours can meet.
    for (int other = 0; other < 256; ++other) {
      joinable_.set(pair_index(byte, static_cast<char>(other)));
      joinable_.set(pair_index(static_cast<char>(other), byte));
    }
  }
  if (joinable_.none()) return;
  if (optional_field<bool>(model, "byte_fallback").value_or(false)) {
    fail_unsupported("BPE option", "byte_fallback");
  }
  fuses_unknowns_ = optional_field<bool>(model, "fuse_unk").value_or(false);
  if (const auto unknown = optional_field<std::string_view>(model, "unk_token")) {
    unknown_id_ = vocabulary_.find(*unknown);
    if (!unknown_id_) {
      fail(ErrorKind::kBadData, "the unknown token '{}' is not in the vocabulary", *unknown);
    }
    joinable_.set();  // Its spelling says nothing of the bytes that it stands for.
  }
}

void Bpe::read_merges(const Definition& model) {
  const auto merges = required_field<simdjson::dom::array>(model, "merges");
  if (merges.size() >= kNoMerge) fail(ErrorKind::kUnsupported, "more than {} merges", kNoMerge - 1);
  pairs_.assign(std::bit_ceil(4 * merges.size() + 2), kFreeSlot);
  pair_shift_ = 64 - std::countr_zero(pairs_.size());
  byte_pair_ranks_.assign(joinable_.size(), kNoMerge);
  merged_ids_.reserve(merges.size());
  std::string scratch;
  for (const Definition merge : merges) {
    std::string_view left;
    std::string_view right;
    if (std::string_view line; merge.get(line) == simdjson::SUCCESS) {
      if (line.starts_with("#version")) continue;
      left = line.substr(0, line.find(' '));
      right = line.substr(std::min(line.size(), left.size() + 1));
    } else if (merge.at(0).get(left) != simdjson::SUCCESS ||
               merge.at(1).get(right) != simdjson::SUCCESS) {
      left = {};
    }
    if (left.empty() || right.empty()) {
      fail(ErrorKind::kBadData, "merge {} is not a pair of tokens", merged_ids_.size() + 1);
    }
    add_merge(left, right, scratch);
  }
}

void Bpe::add_merge(std::string_view left, std::string_view right, std::string& scratch) {
  const auto id_of = [&](std::string_view token) {
    if (const auto id = vocabulary_.find(token)) return *id;
    fail(ErrorKind::kBadData, "the merges use '{}', which is not in the vocabulary", token);
  };
  const auto rank = static_cast<Rank>(merged_ids_.size());
  const TokenId left_id = id_of(left);
  const TokenId right_id = id_of(right);
  merged_ids_.push_back(id_of(scratch.assign(left).append(right)));
  const uint64_t pair = pair_of(left_id, right_id);
  pairs_[find_slot(pair)] = pair << kRankBits | rank;

  const char last = byte_of(decode_previous_character(left.data() + left.size()));
  const char first = byte_of(decode_character(right.data()));
  joinable_.set(pair_index(last, first));
  if (left_id == byte_ids_[static_cast<uint8_t>(last)] &&
      right_id == byte_ids_[static_cast<uint8_t>(first)]) {
    byte_pair_ranks_[pair_index(last, first)] = rank;
  }
}

std::optional<TokenId> Bpe::find_bytes(std::string_view bytes) const {
  thread_local std::string spelling;
  spell(bytes, spelling);
  return vocabulary_.find(spelling);
}

inline size_t Bpe::find_slot(uint64_t pair) const {
  size_t slot = pair * 0x9E3779B97F4A7C15 >> pair_shift_;
  while (pairs_[slot] >> kRankBits != pair && pairs_[slot] != kFreeSlot) {
    slot = (slot + 1) & (pairs_.size() - 1);
  }
  return slot;
}

// A free slot is all ones, which reads as kNoMerge.
inline Bpe::Rank Bpe::rank_of(TokenId left, TokenId right) const {
  return pairs_[find_slot(pair_of(left, right))] & kNoMerge;
}

size_t Bpe::to_symbols(std::string_view bytes, TokenId* symbols) const {
  size_t count = 0;
  bool after_unknown = false;
  for (const char byte : bytes) {
    const TokenId id = byte_ids_[static_cast<uint8_t>(byte)];
    if (id != kNoId) {
      symbols[count++] = id;
    } else if (unknown_id_ && !(fuses_unknowns_ && after_unknown)) {
      symbols[count++] = *unknown_id_;
    }
    after_unknown = id == kNoId;
  }
  return count;
}

// `ranks[i]` belongs to the pair at i. Symbols stay where they are; a mask tells the live ones.
size_t Bpe::merge_short(TokenId* symbols, Rank* ranks, size_t count) const {
  if (count < 2) return count;
  uint64_t live = ~uint64_t{0} >> (kShortWord - count);
  while (true) {
    // With its position in the low bits, the least value is the leftmost pair of lowest rank.
    uint32_t best = ~uint32_t{0};
    for (uint32_t at = 0; at + 1 < count; ++at) {
      best = std::min<uint32_t>(best, ranks[at] * kShortWord + at);
    }
    const Rank rank = best / kShortWord;
    if (rank == kNoMerge) break;
    const size_t at = best % kShortWord;
    uint64_t later = live & (~uint64_t{1} << at);
    ranks[std::countr_zero(later)] = kNoMerge;
    live ^= later & -later;
    later &= later - 1;
    const TokenId merged = merged_ids_[rank];
    symbols[at] = merged;
    ranks[at] = later != 0 ? rank_of(merged, symbols[std::countr_zero(later)]) : kNoMerge;
    if (at > 0) {
      const size_t before = std::bit_width(live & ((uint64_t{1} << at) - 1)) - 1;
      ranks[before] = rank_of(symbols[before], merged);
    }
  }
  count = 0;
  for (; live != 0; live &= live - 1) symbols[count++] = symbols[std::countr_zero(live)];
  return count;
}

size_t Bpe::merge_long(std::vector<TokenId>& symbols) const {
  const auto count = static_cast<uint32_t>(symbols.size());
  struct Link {
    uint32_t previous;
    uint32_t next;
    Rank rank;  // Of the pair that starts here. A queued entry with another rank is stale.
  };
  std::vector<Link> links(count);
  std::priority_queue<uint64_t, std::vector<uint64_t>, std::greater<>> queue;
  const auto rank_pair_at = [&](uint32_t at) {
    Link& link = links[at];
    link.rank = link.next < count ? rank_of(symbols[at], symbols[link.next]) : kNoMerge;
    if (link.rank != kNoMerge) queue.push(uint64_t{link.rank} << 32 | at);
  };
  for (uint32_t at = 0; at < count; ++at) {
    links[at] = {at - 1, at + 1, kNoMerge};
    rank_pair_at(at);
  }
  while (!queue.empty()) {
    check_cancelled();
    const auto rank = static_cast<Rank>(queue.top() >> 32);
    const auto at = static_cast<uint32_t>(queue.top());
    queue.pop();
    Link& link = links[at];
    if (link.rank != rank) continue;
    symbols[at] = merged_ids_[rank];
    links[link.next].rank = kNoMerge;
    link.next = links[link.next].next;
    if (link.next < count) links[link.next].previous = at;
    rank_pair_at(at);
    if (at > 0) rank_pair_at(link.previous);
  }
  size_t kept = 0;
  for (uint32_t at = 0; at < count; at = links[at].next) symbols[kept++] = symbols[at];
  return kept;
}

template <class Id>
Id* Bpe::merge(std::string_view bytes, Id* out) const {
  if (bytes.size() > kShortWord) {
    std::vector<TokenId> symbols(bytes.size());
    symbols.resize(to_symbols(bytes, symbols.data()));
    return std::copy_n(symbols.data(), merge_long(symbols), out);
  }
  TokenId symbols[kShortWord];
  Rank ranks[kShortWord];
  const size_t count = to_symbols(bytes, symbols);
  const bool symbols_are_bytes = count == bytes.size() && !unknown_id_;
  for (size_t at = 0; at + 1 < count; ++at) {
    ranks[at] = symbols_are_bytes ? byte_pair_ranks_[pair_index(bytes[at], bytes[at + 1])]
                                  : rank_of(symbols[at], symbols[at + 1]);
  }
  return std::copy_n(symbols, merge_short(symbols, ranks, count), out);
}

template uint16_t* Bpe::merge(std::string_view, uint16_t*) const;
template int32_t* Bpe::merge(std::string_view, int32_t*) const;

}  // namespace feedmill
