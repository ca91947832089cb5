#pragma once

#include <span>
#include <string>

#include "io/csv_scanner.h"
#include "io/guessed_types.h"

namespace feedmill {

/// Turns the fields of one column of a chunk into an array.
class CsvColumn {
 public:
  using Data = std::shared_ptr<arrow::ArrayData>;

  /// `fields` holds row after row, `width` fields each.
  CsvColumn(std::span<const CsvField> fields, size_t width, size_t position, std::string name,
            const CsvSpelling& spelling, arrow::MemoryPool* pool);

  /// The values in the narrowest type that changes none of them.
  Data guess(TypeNotes& notes);
  /// The values in a type from which they can be converted to `field`. Null if one is not of the
  /// kind that it asks for.
  Data read_for(const arrow::Field& field);

  /// The row at which read_for() gave up.
  size_t bad_row() const { return bad_row_; }
  const CsvField& at(size_t row) const { return fields_[row * width_ + position_]; }

 private:
  bool is_given_missing(const CsvField& field) const;
  bool is_missing(const CsvField& field);
  std::string_view plain_number(std::string_view text);
  template <class Integer>
  bool parse_integer(std::string_view text, Integer& value);
  bool parse_float(std::string_view text, double& value);
  bool parse_bool(std::string_view text, uint8_t& value) const;

  template <class T, class Parse>
  Data read_values(std::shared_ptr<arrow::DataType> type, const Parse& parse);
  template <class Integer>
  Data read_integers();
  Data read_floats();
  Data read_bools();
  template <class Offset>
  Data read_texts(bool keeps_words);

  std::span<const CsvField> fields_;
  size_t width_;
  size_t position_;
  size_t rows_;
  std::string name_;
  const CsvSpelling& spelling_;
  std::vector<std::string> na_values_;
  arrow::MemoryPool* pool_;
  bool is_guess_ = false;  // Else the user has said what the values are, so `007` may be a number.
  bool has_missing_word_ = false;
  size_t bad_row_ = 0;
  std::string respelled_;
};

}  // namespace feedmill
