#include "tokenizer/bpe.h"

#include <algorithm>
#include <string>

#include "base/utf8.h"
#include "tokenizer/definition.h"

namespace feedmill {
namespace {

using ShortWord = MergeTable::ShortWord;
constexpr TokenId kNoToken = MergeTable::kNoToken;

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

simdjson::dom::array merges_of(Definition model) {
  return required_field<simdjson::dom::array>(model, "merges");
}

Vocabulary read_vocabulary(Definition model) {
  refuse_unsupported(model);
  const auto tokens = required_field<simdjson::dom::object>(model, "vocab");
  Vocabulary vocabulary(tokens.size());
  std::vector<bool> taken(kIdLimit);
  for (const auto [token, value] : tokens) {
    uint64_t id = 0;
    if (value.get(id) != simdjson::SUCCESS || id >= kNoToken) {
      fail(ErrorKind::kBadData, "the id of '{}' is not a number below {}", token, kNoToken);
    }
    if (taken[id]) fail(ErrorKind::kUnsupported, "two tokens have the id {}", id);
    taken[id] = true;
    vocabulary.set(token, static_cast<TokenId>(id));
  }
  return vocabulary;
}

}  // namespace

Bpe::Bpe(const Definition& tokenizer)
    : vocabulary_(read_vocabulary(required_field(tokenizer, "model"))),
      merges_(merges_of(required_field(tokenizer, "model")).size()) {
  const Definition model = required_field(tokenizer, "model");
  ignores_merges_ = optional_field<bool>(model, "ignore_merges").value_or(false);
  read_bytes(model);
  read_merges(model);
}

void Bpe::read_bytes(const Definition& model) {
  for (int value = 0; value < 256; ++value) {
    const char byte = static_cast<char>(value);
    byte_ids_[value] = find_bytes({&byte, 1}).value_or(kNoToken);
    if (byte_ids_[value] != kNoToken) continue;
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
  byte_pair_ranks_.assign(joinable_.size(), MergeTable::kNoMerge);
  std::string scratch;
  for (const Definition merge : merges_of(model)) {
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
      fail(ErrorKind::kBadData, "the merge {} is not a pair of tokens", simdjson::minify(merge));
    }
    add_merge(left, right, scratch);
  }
}

void Bpe::add_merge(std::string_view left, std::string_view right, std::string& scratch) {
  const auto id_of = [&](std::string_view token) {
    if (const auto id = vocabulary_.find(token)) return *id;
    fail(ErrorKind::kBadData, "the merges use '{}', which is not in the vocabulary", token);
  };
  const TokenId left_id = id_of(left);
  const TokenId right_id = id_of(right);
  const auto rank = merges_.add(left_id, right_id, id_of(scratch.assign(left).append(right)));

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

size_t Bpe::to_symbols(std::string_view bytes, TokenId* symbols) const {
  size_t count = 0;
  bool after_unknown = false;
  for (const char byte : bytes) {
    const TokenId id = byte_ids_[static_cast<uint8_t>(byte)];
    if (id != kNoToken) {
      symbols[count++] = id;
    } else if (unknown_id_ && !(fuses_unknowns_ && after_unknown)) {
      symbols[count++] = *unknown_id_;
    }
    after_unknown = id == kNoToken;
  }
  return count;
}

void Bpe::Batch::clear() {
  short_words_.clear();
  long_words_.clear();
}

uint32_t Bpe::Batch::add(std::string_view bytes) {
  if (bytes.size() > ShortWord::kMaxSymbols) {
    std::vector<TokenId>& symbols = long_words_.emplace_back(bytes.size());
    symbols.resize(model_.to_symbols(bytes, symbols.data()));
    model_.merges_.merge(symbols);
    return kFirstLongRun + static_cast<uint32_t>(long_words_.size() - 1);
  }
  ShortWord& word = *short_words_.make_room(1);
  short_words_.set_end(&word + 1);
  std::ranges::fill(word.candidates, ~uint32_t{0});
  // One loop serves the usual word, in which each byte is a symbol.
  bool has_unknown = false;
  char previous = 0;
  for (size_t slot = 0; const char byte : bytes) {
    word.candidates[slot] =
        ShortWord::candidate(model_.byte_pair_ranks_[pair_index(previous, byte)], slot);
    word.symbols[++slot] = model_.byte_ids_[static_cast<uint8_t>(byte)];
    has_unknown |= word.symbols[slot] == kNoToken;
    previous = byte;
  }
  size_t count = bytes.size();
  if (has_unknown) {
    count = model_.to_symbols(bytes, &word.symbols[1]);
    std::ranges::fill(word.candidates, ~uint32_t{0});
    for (size_t slot = 1; slot < count; ++slot) {
      word.candidates[slot] = ShortWord::candidate(
          model_.merges_.rank_of(word.symbols[slot], word.symbols[slot + 1]), slot);
    }
  }
  word.candidates[0] = ~uint32_t{0};
  word.symbols[0] = word.symbols[count + 1] = kNoToken;
  word.live = ~uint64_t{0} >> (ShortWord::kMaxSymbols - count);
  word.size = count;
  return static_cast<uint32_t>(short_words_.size() - 1);
}

}  // namespace feedmill
