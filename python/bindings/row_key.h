#pragma once

#include "bindings.h"
#include "table/row_index.h"

namespace feedmill::python {

/// The rows that `dataset[key]` names.
struct RowKey {
  RowIndex rows;
  bool is_single;  ///< The key is one number, and so asks for a row and not a batch.

  /// From an integer, a slice, any iterable or array of integers, or a RowKey. Negative numbers
  /// count from the end. Fails with kOutOfRange unless each is among the `size` rows.
  static RowKey parse(nb::handle key, int64_t size);
};

}  // namespace feedmill::python
