#pragma once

#include <memory>

#include "bindings.h"
#include "table/column.h"
#include "table/features.h"

namespace feedmill::python {

/// Makes the Python values of one field, as `datasets` gives them in its default format. Needs the
/// GIL. Make one for many values.
class ValueReader {
 public:
  static std::unique_ptr<ValueReader> make(const FieldPtr& field);
  virtual ~ValueReader() = default;

  /// The value at `index` of `data`, to which data's own offset is added.
  virtual nb::object read(const arrow::ArrayData& data, int64_t index) const = 0;
  /// Stores a new reference to each value of the run in `out`. An error leaves the rest untouched.
  virtual void read_run(const Run& run, PyObject** out) const;
  /// A real list of the `count` values from `first`. Answers Ctrl-C.
  nb::list read_list(const Column& column, int64_t first, int64_t count) const;
  /// The same values as a batch holds them: a list, unless the format has arrays.
  virtual nb::object read_batch(const Column& column, int64_t first, int64_t count) const {
    return read_list(column, first, count);
  }
};

using ValueReaderPtr = std::unique_ptr<ValueReader>;

}  // namespace feedmill::python
