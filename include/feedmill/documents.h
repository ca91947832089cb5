#pragma once

#include <cstdint>
#include <optional>
#include <string>

namespace feedmill {

enum class FileFormat : uint8_t { kText, kJson, kParquet };

/// What a document is in a text file: all of it, a line, or the text between empty lines.
enum class SampleBy : uint8_t { kDocument, kLine, kParagraph };

/// How files are read as documents.
struct DocumentOptions {
  /// Told from each file's extension unless set.
  std::optional<FileFormat> format = std::nullopt;
  /// The field of a JSON or Parquet row that holds its text.
  std::string column = "text";
  /// Passes over a row whose text is null or absent, which is otherwise an error.
  bool skip_null = false;
  SampleBy sample_by = SampleBy::kDocument;
  /// Of text and JSON files, as iconv names it.
  std::string encoding = "utf-8";
};

}  // namespace feedmill
