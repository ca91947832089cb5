#include "feedmill/prepare.h"

#include <arrow/type.h>

#include "api/end_of_text.h"
#include "base/fail.h"
#include "base/key.h"
#include "exec/token_tables.h"
#include "exec/tokenize_files.h"
#include "table/table.h"
#include "table/token_column.h"

namespace feedmill {
namespace {

std::string describe(const std::vector<std::string>& files) {
  return files.size() == 1 ? files[0] : fmt::format("{} and {} more", files[0], files.size() - 1);
}

}  // namespace

Prepared prepare(const std::vector<std::string>& files, const Tokenizer& tokenizer,
                 int64_t block_size, const PrepareOptions& options) {
  check_block_size(block_size);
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
