#include "feedmill/tokenizer.h"

#include <algorithm>

#include "base/file_system.h"
#include "base/utf8.h"
#include "tokenizer/definition.h"
#include "tokenizer/encoder.h"

namespace feedmill {
namespace {

// Calls `read(definition, text)` on a JSON file, and puts the path in front of any complaint.
template <class Read>
auto read_definition(const Path& path, const Read& read) {
  std::string text = read_file(path);
  if (text.starts_with(kByteOrderMark)) text.erase(0, kByteOrderMark.size());
  try {
    simdjson::dom::parser parser;
    Definition definition;
    if (const auto error = parser.parse(text).get(definition)) {
      fail(ErrorKind::kBadData, "not valid JSON ({})", simdjson::error_message(error));
    }
    return read(definition, text);
  } catch (const Error& error) {
    fail(error.kind(), "{}: {}", path.string(), error.what());
  }
}

std::optional<TokenId> only_special_token(const Pipeline& pipeline) {
  const auto& tokens = pipeline.added_tokens;
  if (std::ranges::count(tokens, true, &AddedToken::special) != 1) return std::nullopt;
  return std::ranges::find(tokens, true, &AddedToken::special)->id;
}

// The token with a role such as "eos_token", from the files that `transformers` saves.
std::optional<TokenId> find_configured_token(const Pipeline& pipeline, const Path& folder,
                                             std::string_view role) {
  const auto by_content = [&](Definition config, std::string_view) -> std::optional<TokenId> {
    const std::optional<Definition> token = optional_field(config, role);
    if (!token) return std::nullopt;
    std::string_view content;
    if (token->get(content) != simdjson::SUCCESS) {
      content = required_field<std::string_view>(*token, "content");
    }
    return pipeline.token_to_id(content);
  };
  // A model's id is often a default left over from another vocabulary: trust only a special one.
  const auto by_id = [&](Definition config, std::string_view) -> std::optional<TokenId> {
    uint64_t id = 0;
    if (config[fmt::format("{}_id", role)].get(id) != simdjson::SUCCESS) return std::nullopt;
    const auto token = std::ranges::find(pipeline.added_tokens, id, &AddedToken::id);
    if (token == pipeline.added_tokens.end() || !token->special) return std::nullopt;
    return token->id;
  };
  const auto ask = [&](const char* name, const auto& read) -> std::optional<TokenId> {
    if (!file_system().status(folder / name)) return std::nullopt;
    return read_definition(folder / name, read);
  };
  if (const auto id = ask("tokenizer_config.json", by_content)) return id;
  if (const auto id = ask("special_tokens_map.json", by_content)) return id;
  return ask("config.json", by_id);
}

}  // namespace

Tokenizer::Tokenizer(std::shared_ptr<const Pipeline> pipeline, std::optional<int32_t> eos_id)
    : pipeline_(std::move(pipeline)), eos_id_(eos_id) {}

Tokenizer Tokenizer::from_file(const Path& path) {
  const auto pipeline = read_definition(path, [](Definition tokenizer, std::string_view text) {
    return std::make_shared<const Pipeline>(tokenizer, hash_bytes(text));
  });
  return {pipeline, only_special_token(*pipeline)};
}

Tokenizer Tokenizer::from_folder(const Path& folder) {
  Tokenizer bare = from_file(folder / "tokenizer.json");
  for (const char* role : {"eos_token", "sep_token"}) {
    if (const auto id = find_configured_token(bare.pipeline(), folder, role)) {
      return {bare.pipeline_, id};
    }
  }
  return bare;
}

std::vector<int32_t> Tokenizer::encode(std::string_view text) const {
  if (const auto offset = find_invalid_utf8(text)) {
    fail(ErrorKind::kBadData, "the text is not valid UTF-8 at byte {}", *offset);
  }
  TextBuffer padded;
  padded.assign(text);
  Buffer<int32_t> ids;
  encode_in_parallel(*pipeline_, {padded.begin(), padded.end()}, ids);
  return {ids.begin(), ids.end()};
}

std::optional<int32_t> Tokenizer::token_to_id(std::string_view token) const {
  return pipeline_->token_to_id(token);
}

int32_t Tokenizer::vocab_size() const { return static_cast<int32_t>(pipeline_->id_end); }

}  // namespace feedmill
