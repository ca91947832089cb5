#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <variant>
#include <vector>

#include "feedmill/dataset.h"
#include "feedmill/documents.h"
#include "feedmill/tokenizer.h"

namespace feedmill {

struct TokenizersEos {};
struct NoEos {};
/// What follows each document: Tokenizer::eos_id(), nothing, an id, or a token by its text.
using Eos = std::variant<TokenizersEos, NoEos, int64_t, std::string>;

struct PrepareOptions {
  DocumentOptions documents = {};
  Eos eos = {};
  /// Drops the last block if it is not full.
  bool drop_last = true;
  /// If empty, FEEDMILL_CACHE, else "feedmill" in the user's cache directory.
  std::filesystem::path cache_dir = {};
};

struct PrepareReport {
  int64_t files = 0;
  /// The files of which some part was not in the cache.
  int64_t files_tokenized = 0;
  /// The bytes, after decompression, of the parts that were not in the cache.
  int64_t bytes_tokenized = 0;
  int64_t documents = 0;
  /// With the end-of-text ids, and with those that were dropped.
  int64_t tokens = 0;
  int64_t blocks = 0;
  int64_t tokens_dropped = 0;
  std::filesystem::path cache_dir;
};

struct Prepared {
  /// One column, "input_ids", of lists of int32.
  Dataset blocks;
  PrepareReport report;
};

/// Tokenizes the documents of `files`, ends each with the end-of-text id, and cuts the ids into
/// blocks of `block_size`.
///
/// Each entry of `files` is a file, a folder or a glob; folders and globs are read in the order of
/// their names' bytes. What the cache already holds is not tokenized again, whatever the block
/// size. Runs on all cores, and reports to this thread's ProgressListener.
Prepared prepare(const std::vector<std::string>& files, const Tokenizer& tokenizer,
                 int64_t block_size, const PrepareOptions& options = {});

}  // namespace feedmill
