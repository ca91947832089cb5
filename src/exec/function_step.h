#pragma once

#include <optional>
#include <string>
#include <vector>

#include "exec/step.h"
#include "table/features.h"

namespace feedmill {

/// What a user's function made of some consecutive rows of its input.
struct FunctionOutput {
  int64_t first_row = 0;
  int64_t end_row = 0;
  /// The columns, in order. One that `values` lacks is the input's own, left alone.
  std::vector<std::string> names;
  /// The files that the function read and that no unit before names, as its caller records them.
  std::string files;
  std::shared_ptr<arrow::RecordBatch> values;

  /// The batch to store, which carries all else in its metadata.
  std::shared_ptr<arrow::RecordBatch> to_batch() const;
  static FunctionOutput from_batch(const std::shared_ptr<arrow::RecordBatch>& batch);
};

/// The stored side of `map`, `filter` and `from_generator`. Whoever calls the function stores its
/// outputs, from one process or many; this makes a table of them.
class FunctionStep {
 public:
  FunctionStep(Table input, Recipe recipe, const Destination& destination);

  const Table& input() const { return input_; }
  const Step& step() const { return step_; }
  /// For the unit that follows those that `before` stands for, in a run from `first_row`.
  Digest unit_key(int64_t first_row, Digest before) const;

  std::optional<std::vector<Unit>> find_result(const ObservationCheck& holds) const {
    return step_.find_result(recipe_, holds);
  }
  /// Sets what is published with the result: see Recipe.
  void observe(std::vector<Recipe::Part> observed) { recipe_.observed = std::move(observed); }

  /// Gives each column one type, which is `declared` or else follows from all units, and publishes.
  std::vector<Unit> publish_columns(std::vector<Unit> units, const SchemaPtr& declared,
                                    bool uneven_dicts_as_json) const;
  /// The table of published units. It shares the columns that the function left alone.
  Table to_columns(std::span<const Unit> units, const SchemaPtr& declared) const;

  /// For units whose one column lists rows of the input.
  std::vector<Unit> publish_rows(std::vector<Unit> units) const;
  Table to_rows(std::span<const Unit> units) const;

 private:
  std::vector<FunctionOutput> read(std::span<const Unit> units) const;
  FieldPtr field_in(const FunctionOutput& output, const std::string& name) const;
  SchemaPtr schema_of(std::span<const FunctionOutput> outputs, const SchemaPtr& declared) const;
  SchemaPtr with_room_for(std::span<const FunctionOutput> outputs, const arrow::Schema& schema,
                          bool uneven_dicts_as_json) const;
  std::shared_ptr<arrow::Array> values_in(const FunctionOutput& output,
                                          const std::string& name) const;
  std::optional<FunctionOutput> conform_output(const FunctionOutput& output,
                                               const arrow::Schema& schema) const;
  ColumnPtr column_of(std::span<const FunctionOutput> outputs, const arrow::Field& field) const;

  Table input_;
  Recipe recipe_;
  Digest key_;
  Step step_;
};

}  // namespace feedmill
