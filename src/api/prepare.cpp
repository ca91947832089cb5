#include "feedmill/prepare.h"

#include <arrow/type.h>

#include <limits>

#include "base/fail.h"
#include "base/key.h"
#include "exec/tokenize_files.h"
#include "table/table.h"
#include "table/token_column.h"

namespace feedmill {
namespace {

constexpr int64_t kMaxBlockSize = std::numeric_limits<int32_t>::max();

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

std::string describe(const std::vector<std::string>& files) {
  return files.size() == 1 ? files[0] : fmt::format("{} and {} more", files[0], files.size() - 1);
}

}  // namespace

Prepared prepare(const std::vector<std::string>& files, const Tokenizer& tokenizer,
                 int64_t block_size, const PrepareOptions& options) {
  if (block_size < 1 || block_size > kMaxBlockSize) {
    fail(ErrorKind::kInvalidArgument, "the block size must be from 1 to {}, not {}", kMaxBlockSize,
         block_size);
  }
  const std::optional<TokenId> eos = choose_eos(options.eos, tokenizer);
  const Cache cache(options.cache_dir);
  const TokenizedFiles tokenized =
      tokenize_files(files, options.documents, tokenizer.pipeline(), eos, cache);

  const int64_t tokens = tokenized.stream->tokens();
  const auto blocks =
      std::make_shared<const TokenColumn>(tokenized.stream, block_size, options.drop_last);
  if (tokens == 0) fail(ErrorKind::kBadData, "there is no text in {}", describe(files));
  if (blocks->size() == 0) {
    fail(
        ErrorKind::kBadData,
        "{}: {} tokens are too few for one block of {}; give more text or a smaller block size, or "
        "keep a short block with drop_last=False (--no-drop-last)",
        describe(files), tokens, block_size);
  }
  const Digest fingerprint =
      Key("blocks").digest(tokenized.key).number(block_size).number(blocks->tokens()).finish();
  const auto schema = arrow::schema({arrow::field("input_ids", blocks->type())});
  return {Dataset(std::make_shared<const Table>(schema, std::vector<ColumnPtr>{blocks},
                                                Origin{fingerprint, cache.folder()})),
          {.files = tokenized.files,
           .files_tokenized = tokenized.files_tokenized,
           .bytes_tokenized = tokenized.bytes_tokenized,
           .documents = tokenized.stream->documents(),
           .tokens = tokens,
           .blocks = blocks->size(),
           .tokens_dropped = tokens - blocks->tokens(),
           .cache_dir = cache.folder()}};
}

}  // namespace feedmill
