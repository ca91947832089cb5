#pragma once

#include <memory>
#include <vector>

#include "bindings.h"
#include "table/table.h"
#include "value_reader.h"

namespace feedmill::python {

/// Gives a table's rows, or batches of rows, to a user's function.
///
/// A lazy row is a mapping over a dict in which each value is a placeholder until it is first asked
/// for, and from then on a real value. The placeholder tells its column.
class RowSource : public std::enable_shared_from_this<RowSource> {
 public:
  /// With `batched`, a value is the list of `count` rows' values.
  RowSource(Table table, bool batched);

  const Table& table() const { return table_; }
  /// The position of the column with this name, or -1.
  int position_of(nb::handle name) const;
  /// Each name with its placeholder.
  const nb::dict& placeholders() const { return placeholders_; }

  nb::object read(int column, int64_t first, int64_t count);
  nb::object read_dict(int64_t first, int64_t count);
  /// `type` is a subclass of `_core.LazyValues`.
  nb::object read_lazily(nb::handle type, int64_t first, int64_t count);

  /// The column of a placeholder, or -1 for any other value.
  static int placeholder_column(nb::handle value);
  /// The dict behind a lazy row.
  static nb::handle values_behind(nb::handle row);
  /// Whether `value` is what the lazy `row` gave for the column, and has not been edited since.
  static bool is_as_read(nb::handle row, int column, nb::handle value);

 private:
  struct Cursor {
    std::unique_ptr<ValueReader> reader;
    Run run;
    int64_t run_start = 0;
  };

  Table table_;
  bool batched_;
  std::vector<Cursor> cursors_;
  nb::dict placeholders_;
};

void bind_lazy_row(nb::module_& module);

}  // namespace feedmill::python
