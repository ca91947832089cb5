#pragma once

#include <array>
#include <optional>
#include <string_view>

#include "io/byte_marks.h"
#include "io/formats.h"

// Cutting CSV text into records and fields. As in Python's csv module, a quote mark is special only
// at the start of a field.

namespace feedmill {

/// A field's padded text, without its quotes and escapes.
struct CsvField {
  const char* data = nullptr;  ///< Null for a field that its record lacks.
  uint32_t size = 0;
  bool is_quoted = false;

  std::string_view text() const { return {data, size}; }
};

struct CsvRecord {
  enum class Kind : uint8_t { kFields, kBlank, kComment, kOpenQuote, kTextAfterQuote };

  size_t start = 0;
  size_t field_count = 0;
  Kind kind = Kind::kFields;
};

/// Meant to be reused, for the sake of its buffers.
class CsvScanner {
 public:
  /// `text` is padded and begins with a record. Fields last until the next call.
  void start(std::string_view text, const CsvDialect& dialect);

  bool at_end() const { return position_ == text_.size(); }
  size_t position() const { return position_; }
  /// Appends the next record's fields. A blank line has one.
  CsvRecord next(Buffer<CsvField>& fields);

 private:
  enum Role : uint8_t { kNone, kDelimiter, kDelimiterStart, kLineEnd, kComment, kEscape };

  Role role_at(size_t offset) const {
    return offset < text_.size() ? roles_[static_cast<uint8_t>(text_[offset])] : kLineEnd;
  }
  bool is_quote_at(size_t offset) const {
    return offset < text_.size() && static_cast<uint8_t>(text_[offset]) == quote_;
  }
  bool ends_field(size_t offset) const;
  size_t skip_blanks(size_t offset) const;
  bool take_plain_record(Buffer<CsvField>& fields, CsvRecord& record);
  CsvField take_field(size_t& at, CsvRecord& record);
  CsvField unescape_field(size_t& at, CsvRecord& record);
  size_t skip_line_end(size_t offset) const;

  std::string_view text_;
  const CsvDialect* dialect_ = nullptr;
  bool is_plain_ = false;
  int quote_ = -1;
  size_t position_ = 0;
  std::array<Role, 256> roles_{};
  ByteMarks bare_stops_;    // What matters outside of quotes.
  ByteMarks quoted_stops_;  // And inside.
  TextBuffer unescaped_;
};

/// The start of the last record of a padded text that has more than one.
std::optional<size_t> find_last_csv_record(std::string_view text, const CsvDialect& dialect);

}  // namespace feedmill
