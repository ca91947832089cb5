#pragma once

#include <deque>
#include <optional>
#include <string>
#include <vector>

#include "exec/function_step.h"
#include "lazy_row.h"
#include "value_writer.h"

namespace feedmill::python {

/// Gathers what a function returns into columns, and notes which of its input's it left alone.
class OutputCollector {
 public:
  struct Options {
    SchemaPtr declared;
    /// Whether a column that is written anew keeps the input's type, where its values allow.
    bool keeps_types = true;
    /// Whether dicts that differ in their keys make a new column Json, and not one struct.
    bool uneven_dicts_as_json = true;
  };

  OutputCollector(RowSource& source, Options options)
      : source_(source), options_(std::move(options)) {}

  /// The rows of the input that one call was given.
  struct Call {
    int64_t first;
    int64_t count;
    nb::handle lazy_row;    ///< Null unless the function was given one.
    bool is_table = false;  ///< Whether the result's order of columns counts, and not the input's.
    bool gives_columns = false;  ///< Whether each value is a whole column, and not one row's.
  };

  /// Takes note of a call's result: a dict, in which placeholders stand for the input's values.
  /// Returns false if it does not fit with those before, which must then be taken first.
  bool plan(const Call& call, nb::handle result);
  /// Adds the result that was planned. After a failure, nothing may be taken.
  void add(const Call& call);

  int64_t byte_size() const;
  /// All that was added since the last time, but for its rows of the input and its files.
  FunctionOutput take();

 private:
  struct Slot {
    nb::object key;
    std::string name;
    int input_column;
    std::optional<ValueWriter> writer = std::nullopt;  // None while it is the input's own column.
    nb::object planned = {};
    bool is_unchanged = false;
  };

  Slot& slot_for(nb::handle key, size_t expected);
  void start_writing(Slot& slot);
  bool keeps_type(const Slot& slot) const {
    return slot.input_column >= 0 && options_.keeps_types && !options_.declared;
  }

  RowSource& source_;
  Options options_;
  std::deque<Slot> slots_;
  int64_t rows_ = 0;
  bool has_calls_ = false;
  bool follows_input_order_ = true;
};

}  // namespace feedmill::python
