#pragma once

#include <optional>
#include <string>
#include <vector>

#include "feedmill/documents.h"
#include "store/cache.h"
#include "table/token_stream.h"
#include "tokenizer/pipeline.h"

namespace feedmill {

struct TokenizedFiles {
  std::shared_ptr<const TokenStream> stream;
  /// Stands for the files' content and all else that the stream depends on.
  Digest key;
  int64_t files = 0;
  int64_t files_tokenized = 0;
  int64_t bytes_tokenized = 0;
};

/// The documents of the files that `patterns` name, as one stream of tokens in the cache.
///
/// Earlier work is found at three levels, each sparing more than the next: the whole result, a
/// file by its content, and a chunk by its content.
TokenizedFiles tokenize_files(const std::vector<std::string>& patterns,
                              const DocumentOptions& options, const Pipeline& pipeline,
                              std::optional<TokenId> eos, const Cache& cache);

}  // namespace feedmill
