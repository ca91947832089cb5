#include <arrow/array/array_primitive.h>
#include <arrow/chunked_array.h>
#include <arrow/table.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string_view.h>

#include "arrow_interface.h"
#include "base/arrow_status.h"
#include "base/fail.h"
#include "bindings.h"
#include "exec/cast.h"
#include "python_values.h"
#include "table/conversion.h"
#include "table/feature_details.h"
#include "value_writer.h"

namespace feedmill::python {
namespace {

using namespace nb::literals;
using Features = std::optional<std::string_view>;

/// The columns of a table that is being built from Python values.
class TableWriter {
 public:
  TableWriter(Features features, WriterOptions options)
      : declared_(features ? schema_from_features(*features) : nullptr), options_(options) {}

  void add_column(nb::handle name, nb::handle values) { writers_[add_writer(name)].extend(values); }

  void add_row(nb::handle row) {
    size_t next = 0;
    for (const auto [name, value] : nb::borrow<nb::dict>(row)) {
      size_t position = names_.find(name, next);
      if (position == writers_.size()) position = add_writer(name);
      ValueWriter& writer = writers_[position];
      if (writer.size() < rows_) writer.append_nulls(rows_ - writer.size());
      writer.append(nb::borrow(value));
      next = position + 1;
    }
    ++rows_;
  }

  /// Fills in the keys that rows lacked.
  void end_rows() {
    for (const std::string& text :
         declared_ ? declared_->field_names() : std::vector<std::string>()) {
      const nb::str name(text.data(), text.size());
      if (names_.find(name, 0) == writers_.size()) add_writer(name);
    }
    for (ValueWriter& writer : writers_) writer.append_nulls(rows_ - writer.size());
  }

  Table finish() {
    arrow::FieldVector fields;
    arrow::ChunkedArrayVector columns;
    for (ValueWriter& writer : writers_) {
      auto [field, chunks] = writer.finish_chunks();
      columns.push_back(std::make_shared<arrow::ChunkedArray>(std::move(chunks), field->type()));
      fields.push_back(std::move(field));
      if (columns.back()->length() != columns.front()->length()) {
        fail(ErrorKind::kInvalidArgument, "the column '{}' has {} rows, but '{}' has {}",
             fields.back()->name(), columns.back()->length(), fields.front()->name(),
             columns.front()->length());
      }
    }
    const auto table = arrow::Table::Make(arrow::schema(std::move(fields)), std::move(columns));
    const LongCall call;
    return Table::in_memory(table->schema(),
                            check(arrow::TableBatchReader(*table).ToRecordBatches()));
  }

 private:
  size_t add_writer(nb::handle key) {
    const std::string name = names_.add(key);
    const FieldPtr field = declared_ ? declared_->GetFieldByName(name) : nullptr;
    if (declared_ && !field) fail(ErrorKind::kKey, "the features have no column '{}'", name);
    writers_.emplace_back(name, field, options_);
    return writers_.size() - 1;
  }

  SchemaPtr declared_;
  WriterOptions options_;
  KeyPositions names_;
  std::vector<ValueWriter> writers_;
  int64_t rows_ = 0;
};

Table table_from_columns(const nb::dict& columns, Features features, bool narrows_by_name,
                         bool uneven_dicts_as_json) {
  TableWriter writer(features, {narrows_by_name, uneven_dicts_as_json, /*lenient=*/true});
  for (const auto [name, values] : columns) {
    writer.add_column(name, nb::borrow(values));
    check_signals();
  }
  return writer.finish();
}

Table table_from_rows(nb::handle rows, Features features, bool uneven_dicts_as_json) {
  TableWriter writer(features, {/*narrows_by_name=*/true, uneven_dicts_as_json, /*lenient=*/true});
  for (int64_t index = 0; const nb::handle row : rows) {
    const nb::object plain =
        PyDict_CheckExact(row.ptr()) ? nb::borrow(row) : simplify(row, PythonKind::kOther);
    if (!plain.is_valid() || !PyDict_Check(plain.ptr())) {
      fail(ErrorKind::kType, "row {} must be a dict, not {}", index, Py_TYPE(row.ptr())->tp_name);
    }
    writer.add_row(plain);
    if (++index % 4096 == 0) check_signals();
  }
  writer.end_rows();
  return writer.finish();
}

Table table_from_arrow(nb::handle source, Features features) {
  const ArrowBatches input = import_batches(source);
  const LongCall call;
  const SchemaPtr given = import_schema(*input.schema);
  arrow::FieldVector stored = given->fields();
  arrow::FieldVector wanted = features ? schema_from_features(*features)->fields() : stored;
  for (FieldPtr& field : wanted) {
    field = decoded_field(field);
    if (given->GetAllFieldIndices(field->name()).empty()) stored.push_back(field);
  }
  const SchemaPtr schema = arrow::schema(stored);
  const SchemaPtr target = arrow::schema(wanted);
  for (const FieldPtr& field : stored) {
    if (target->GetAllFieldIndices(field->name()).empty()) {
      fail(ErrorKind::kInvalidArgument, "the features have no column '{}'", field->name());
    }
  }
  arrow::RecordBatchVector batches;
  for (const auto& batch : input.batches)
    batches.push_back(conform(*retype(*batch, given), schema));
  return cast_table(Table::in_memory(schema, batches), target, {Destination::Mode::kMemory, {}});
}

Table select_arrow_rows(const Table& table, nb::handle indices) {
  std::vector<int64_t> rows;
  const std::shared_ptr<arrow::ChunkedArray> chunks = import_values(indices);
  for (const ArrayPtr& chunk : chunks->chunks()) {
    if (!arrow::is_unsigned_integer(chunk->type_id()) || chunk->null_count() > 0) {
      fail(ErrorKind::kInvalidArgument, "indices must be unsigned integers with no nulls, not {}",
           chunk->type()->ToString());
    }
    const auto wide =
        std::static_pointer_cast<arrow::Int64Array>(cast_values(chunk, arrow::int64()));
    rows.insert(rows.end(), wide->raw_values(), wide->raw_values() + wide->length());
  }
  return table.select_rows(RowIndex::list(std::move(rows)));
}

}  // namespace

void bind_building(nb::module_& module) {
  module.def("table_from_columns", table_from_columns, "columns"_a, "features"_a = nb::none(),
             "narrows_by_name"_a = false, "uneven_dicts_as_json"_a = false);
  module.def("table_from_rows", table_from_rows, "rows"_a, "features"_a.none(),
             "uneven_dicts_as_json"_a);
  module.def("table_from_arrow", table_from_arrow, "source"_a, "features"_a = nb::none());
  module.def("select_arrow_rows", select_arrow_rows);
  module.def(
      "cast_table",
      [](const Table& table, std::string_view features, const Destination& destination) {
        return cast_table(table, schema_from_features(features), destination);
      },
      nb::call_guard<LongCall>());
}

}  // namespace feedmill::python
