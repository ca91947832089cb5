#pragma once

#include <memory>
#include <string>

#include "bindings.h"
#include "table/features.h"

namespace feedmill::python {

struct WriterOptions {
  /// With no feature, `input_ids` is int32 and the masks of tokenizers are int8, if they fit.
  bool narrows_by_name = true;
  /// With no feature, dicts that differ in their keys are Json rather than one struct.
  bool uneven_dicts_as_json = false;
  /// As Features.encode_example(): keys that a declared struct lacks are dropped, and lists and
  /// dicts that are declared as strings are printed.
  bool lenient = false;
  /// With no feature, a column of values that JSON has is Json, even if they are all alike.
  bool prefers_json = false;
};

/// Builds one column from Python values: plain ones, numpy and torch scalars and arrays, dicts,
/// lists and tuples. Needs the GIL. An error names the column, and leaves the writer of no use.
class ValueWriter {
 public:
  /// With `declared`, values are encoded as that feature. Without, the type follows from all the
  /// values, as unify_fields() says.
  explicit ValueWriter(std::string name, FieldPtr declared = nullptr, WriterOptions options = {});
  ValueWriter(ValueWriter&&) noexcept;
  ValueWriter& operator=(ValueWriter&&) noexcept;
  ~ValueWriter();

  /// Copies the value, so that later edits to it do not show.
  void append(nb::handle value);
  void append_nulls(int64_t count);
  /// Appends each value of a whole column: a list, tuple or other iterable, a numpy array, a torch
  /// tensor, a pandas or Polars series, or an Arrow array.
  void extend(nb::handle values);

  int64_t size() const;
  /// About how much it holds. Finish well before 2 GiB.
  int64_t byte_size() const;

  struct Result {
    FieldPtr field;
    std::shared_ptr<arrow::Array> values;
  };
  /// Leaves the writer as new.
  Result finish();
  struct Chunks {
    FieldPtr field;
    arrow::ArrayVector values;  ///< At least one.
  };
  /// As finish(), for a column of any size. It shares the Arrow arrays that extend() was given.
  Chunks finish_chunks();

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace feedmill::python
