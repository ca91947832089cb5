#pragma once

#include <vector>

#include "reader_parts.h"
#include "table/table.h"

namespace feedmill::python {

/// Reads a table as dicts, for the python, numpy and torch formats. Keys are those of RowKey.
class RowReader {
 public:
  /// Gives the `formatted` columns as `arrays` says (see make_array_reader(); None for Python's
  /// values), and after them the `plain` ones.
  RowReader(const Table& table, const std::vector<int>& formatted, const std::vector<int>& plain,
            nb::handle arrays);
  RowReader(const RowReader&) = delete;
  RowReader& operator=(const RowReader&) = delete;

  /// A row for a number, and for any other key a batch.
  nb::object read(nb::handle key) const;
  /// A batch, whatever the key.
  nb::object batch(nb::handle key) const;
  /// A list of rows.
  nb::list rows(nb::handle key) const;
  /// A list of what the rows hold for the first column.
  nb::list values(nb::handle key) const;

 private:
  struct Source {
    ColumnPtr column;
    ValueReaderPtr reader;
  };

  nb::object row_at(int64_t row) const;
  nb::object batch_at(const RowIndex& rows) const;

  int64_t size_;
  std::vector<Source> sources_;
  DictMaker dicts_;
};

}  // namespace feedmill::python
