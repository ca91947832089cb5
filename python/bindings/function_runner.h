#pragma once

#include <optional>
#include <string>
#include <vector>

#include "bindings.h"
#include "exec/function_step.h"

namespace feedmill::python {

/// How a user's function is called. The objects are Python's side of it.
struct FunctionCall {
  nb::object function;
  /// Rows in a batch, or 0 to call it for each row.
  int64_t batch_size = 0;
  bool with_indices = false;
  /// What follows the rows and their indices.
  nb::tuple more_arguments;
  /// Given in place of the row, each as an argument.
  std::optional<std::vector<int>> input_columns;
  /// The only columns that a filter's rows need.
  std::optional<std::vector<int>> dict_columns;
  /// The type of lazy rows, or None for real dicts.
  nb::object lazy_type = nb::none();
  /// `(first, count) -> list` of arguments, for rows in another format than Python's; or None.
  nb::object read_formatted = nb::none();
  /// `(coroutines) -> finished tasks`, for a coroutine function; or None.
  nb::object await_all = nb::none();
};

/// What becomes of a map's results.
struct MapOutput {
  std::vector<std::string> removed_columns;
  /// Whether a dict that is returned is laid over the input's columns.
  bool updates_input = true;
  bool keeps_types = true;
  bool uneven_dicts_as_json = true;
  /// The features' JSON, if they are given.
  std::optional<std::string> features;
  /// `(result) -> (dict, is_table)`, for a result that is not a dict.
  nb::object to_dict;
};

/// The caller's hooks for one run over some rows.
struct RunHooks {
  nb::callable advance;    ///< `(rows)`
  nb::callable new_files;  ///< `() -> str`: those read since it was last called
  /// `(files) -> bool`: takes on the files of some units, a line for each, if they are unchanged.
  nb::callable resume_with;
  /// `(at_any_cost) -> bool`: whether the function is known to have the state that it began with.
  nb::callable is_as_at_start;
  nb::callable gave_nothing;  ///< `()`: a map's function returned None for all of the rows
};

/// Each calls the function on the rows from `first` to `end`, but for those that an earlier run has
/// finished, and stores the outputs. What is finished when the function fails is stored too.
std::vector<Unit> run_map(const FunctionStep& step, const FunctionCall& call,
                          const MapOutput& output, int64_t first, int64_t end,
                          const RunHooks& hooks);
std::vector<Unit> run_filter(const FunctionStep& step, const FunctionCall& call, int64_t first,
                             int64_t end, const RunHooks& hooks);

/// Stores the rows that an iterator gives.
std::vector<Unit> run_generator(const FunctionStep& step, nb::handle rows, const MapOutput& output,
                                const RunHooks& hooks);

}  // namespace feedmill::python
