#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "feedmill/documents.h"
#include "io/batch_reader.h"
#include "io/text_file.h"

// The formats that tables are read from. Options are named as in `datasets`; docs/file-formats.md
// tells what they do.

namespace feedmill {

enum class OnBadInput : uint8_t { kError, kWarn, kSkip };

struct TextOptions {
  Decoding decoding;
  SampleBy sample_by = SampleBy::kLine;
  bool keep_linebreaks = false;
};

/// How the text of a CSV file falls into records and fields.
struct CsvDialect {
  std::string delimiter;          ///< Empty if it is to be told from the file.
  bool splits_at_blanks = false;  ///< Any run of spaces and tabs stands in place of `delimiter`.
  std::optional<char> quotechar = '"';
  std::optional<char> escapechar;
  std::optional<char> comment;
  std::optional<char> lineterminator;  ///< In place of LF, CR and CRLF.
  bool doublequote = true;
  bool skipinitialspace = false;
};

/// How the fields of a CSV file spell values.
struct CsvSpelling {
  /// Missing in any column, and in the columns of given names.
  std::vector<std::string> na_values;
  std::map<std::string, std::vector<std::string>> column_na_values;
  bool keep_default_na = true;
  std::vector<std::string> true_values;
  std::vector<std::string> false_values;
  char decimal = '.';
  std::optional<char> thousands;
};

struct CsvOptions {
  Decoding decoding;
  CsvDialect dialect;
  CsvSpelling spelling;
  /// The record with the columns' names, counted without blank and skipped ones.
  std::optional<int64_t> header = 0;
  /// Whether the user did not say where the header is.
  bool header_is_assumed = true;
  std::vector<std::string> names;
  /// The columns to keep, by name or by position. All if both are empty.
  std::set<std::string> used_names;
  std::set<size_t> used_positions;
  /// The records to pass over: so many at the start, and those with these numbers.
  int64_t skip_first = 0;
  std::set<int64_t> skiprows;
  std::optional<int64_t> nrows;
  bool skip_blank_lines = true;
  OnBadInput on_bad_lines = OnBadInput::kError;
};

struct JsonOptions {
  Decoding decoding;
  std::optional<std::string> field;
  /// Whether values of several kinds make a Json column, rather than an error.
  bool allows_mixed_types = true;
};

struct ParquetOptions {
  std::optional<std::vector<std::string>> columns;
  /// A serialized Arrow expression, or empty.
  std::string filter;
  OnBadInput on_bad_files = OnBadInput::kError;
};

std::unique_ptr<BatchFormat> text_format(TextOptions options, SchemaPtr features);
std::unique_ptr<BatchFormat> csv_format(CsvOptions options, SchemaPtr features);
std::unique_ptr<BatchFormat> json_format(JsonOptions options, SchemaPtr features);
std::unique_ptr<BatchFormat> parquet_format(ParquetOptions options, SchemaPtr features);
/// Arrow's IPC formats, for streams and for files.
std::unique_ptr<BatchFormat> arrow_format(SchemaPtr features);

/// The start of a text format's recipe.
inline Recipe text_recipe(std::string_view operation, int64_t version, const Decoding& decoding) {
  Recipe recipe(operation, version);
  recipe.add("encoding", decoding.encoding);
  return recipe.add("encoding_errors", std::to_string(static_cast<int>(decoding.bad_bytes)));
}

}  // namespace feedmill
