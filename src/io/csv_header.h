#pragma once

#include <span>
#include <string>
#include <vector>

#include "io/csv_scanner.h"

// What the first lines of a CSV file tell.

namespace feedmill {

/// The delimiter that a first line such as Excel's `sep=;` declares.
std::optional<char> declared_delimiter(std::string_view text);
/// The delimiter of a file for which none was given: a comma, unless the first records have none
/// and are all parted by another of the usual ones. `start` is the padded start of its text.
std::string detect_delimiter(std::string_view start, const CsvOptions& options);

struct CsvHeader {
  struct Column {
    std::string name;
    size_t position;
  };

  /// Throws std::invalid_argument if the record does not go with the options.
  /// `first` is the header's record or, if there is none, the first row.
  CsvHeader(std::span<const CsvField> first, const CsvOptions& options);

  size_t width = 0;             ///< The number of fields in a row.
  std::vector<Column> columns;  ///< Those to keep.
};

}  // namespace feedmill
