#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "io/arrow_streams.h"
#include "table/table.h"

// Tables as JSON, CSV and Parquet. All cores do the work, and the bytes do not depend on how many
// there are.

namespace feedmill {

struct TextOutput {
  ByteSink sink;
  std::string compression;  ///< "gzip", "bz2", "zstd", or empty.
};

struct JsonStyle {
  bool lines = true;  ///< Else one array holds the rows.
  bool ascii = true;
  int indent = 0;
};

struct CsvStyle {
  std::vector<std::string> header;  ///< A name for each column, or empty.
  char separator = ',';
  char quote = '"';
  std::string line_end = "\n";
  std::string null;  ///< A string that equals it is told apart by quotes.
};

struct ParquetStyle {
  std::optional<int64_t> group_rows;
  std::string compression = "snappy";
  std::optional<int> compression_level;
};

// The writers of text return its size before compression.
int64_t write_json(const Table& table, const TextOutput& output, const JsonStyle& style);
int64_t write_csv(const Table& table, const TextOutput& output, const CsvStyle& style);
/// May be called again and again for one file.
int64_t write_text(std::string_view text, const TextOutput& output);

/// Returns the size of the file.
int64_t write_parquet(const Table& table, const ByteSink& sink, const ParquetStyle& style);

}  // namespace feedmill
