#include <arrow/buffer.h>
#include <arrow/type.h>
#include <nanobind/ndarray.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/vector.h>

#include "bindings.h"
#include "exec/concatenate.h"
#include "exec/row_operations.h"
#include "ops/distinct.h"
#include "ops/grouping.h"
#include "ops/interleave.h"
#include "ops/sort.h"
#include "value_reader.h"

namespace feedmill::python {
namespace {

using Numbers = nb::ndarray<const int64_t, nb::ndim<1>, nb::c_contig, nb::device::cpu>;

class NumbersBuffer final : public arrow::Buffer {
 public:
  explicit NumbersBuffer(Numbers numbers)
      : Buffer(reinterpret_cast<const uint8_t*>(numbers.data()),
               static_cast<int64_t>(numbers.nbytes())),
        numbers_(std::move(numbers)) {}

 private:
  Numbers numbers_;
};

RowIndex rows_of_iterable(const nb::iterable& numbers) {
  std::vector<int64_t> rows;
  rows.reserve(nb::len_hint(numbers));
  for (const nb::handle number : numbers) {
    if (PyBool_Check(number.ptr())) throw nb::type_error("indices must be integers, not booleans");
    rows.push_back(PyNumber_AsSsize_t(number.ptr(), PyExc_IndexError));
    if (rows.back() == -1 && PyErr_Occurred() != nullptr) throw nb::python_error();
  }
  return RowIndex::list(std::move(rows));
}

void bind_row_index(nb::module_& module) {
  nb::class_<RowIndex>(module, "RowIndex")
      .def_static("range", &RowIndex::range)
      .def_static("of_iterable", rows_of_iterable)
      .def_static(
          "sharing",
          [](Numbers rows) {
            return RowIndex::list(std::make_shared<NumbersBuffer>(std::move(rows)));
          },
          "The rows in an array, which must never change.")
      .def_static("shard", shard_rows)
      .def_static("of_table", rows_of_table)
      .def("to_table", table_of_rows)
      .def("select", [](const RowIndex& rows, const RowIndex& positions) {
        positions.check_within(rows.size());
        return rows.select(positions);
      });
}

void bind_interleaver(nb::module_& module) {
  nb::enum_<Stopping>(module, "Stopping")
      .value("first_exhausted", Stopping::kFirstExhausted)
      .value("all_exhausted", Stopping::kAllExhausted)
      .value("all_exhausted_without_replacement", Stopping::kAllExhaustedWithoutReplacement);
  nb::class_<Interleaver>(module, "Interleaver")
      .def(nb::init<const std::vector<int64_t>&, Stopping>())
      .def("check_probabilities", &Interleaver::check_probabilities)
      .def("take_drawn",
           [](Interleaver& interleaver, const Numbers& draws) {
             return interleaver.take_drawn({draws.data(), draws.size()});
           })
      .def("take_in_turn", &Interleaver::take_in_turn, nb::call_guard<LongCall>())
      .def("finish", &Interleaver::finish);
}

}  // namespace

void bind_rows(nb::module_& module) {
  const nb::call_guard<LongCall> long_call;
  bind_row_index(module);
  bind_interleaver(module);

  module.def(
      "select_rows",
      [](const Table& table, const RowIndex& rows) { return table.select_rows(rows); }, long_call);
  module.def(
      "sort_order",
      [](const Table& table, const std::vector<std::pair<std::string, bool>>& columns,
         bool nulls_first, const Destination& destination) {
        SortOrder order{{}, nulls_first};
        for (const auto& [column, descending] : columns)
          order.columns.push_back({column, descending});
        return sort_order(table, order, destination);
      },
      long_call);
  module.def(
      "rows_by_class",
      [](const Table& table, const std::string& column) {
        const Table labels = table.select_columns({table.column_index(column)});
        const RowIndex rows = sorted_rows(labels, {{{column}}});
        return std::pair(rows, starts_of_equal_runs(labels.select_rows(rows)));
      },
      long_call, "The rows in the order of their labels; where each class starts, then the end.");
  module.def("unique_values", [](const Table& table, std::string_view column) {
    Table values = [&] {
      const LongCall call;
      return unique_values(table, column);
    }();
    nb::list list = ValueReader::make(values.schema()->field(0))
                        ->read_list(*values.columns().front(), 0, values.num_rows());
    return std::pair(std::move(values), std::move(list));
  });
  module.def("drop_duplicates", drop_duplicates, long_call);
  module.def(
      "materialize",
      [](const Table& table, const std::optional<std::string>& features, bool forbid_nulls,
         const Destination& destination) {
        arrow::FieldVector fields =
            (features ? schema_from_features(*features) : table.schema())->fields();
        if (forbid_nulls) {
          for (FieldPtr& field : fields) field = field->WithNullable(false);
        }
        return materialize(table, arrow::schema(std::move(fields)), destination);
      },
      nb::arg("table"), nb::arg("features").none(), nb::arg("forbid_nulls"), nb::arg("destination"),
      long_call);
  module.def("batch_by_size", batch_by_size, long_call);
  module.def("batch_by_columns", batch_by_columns, long_call);
  module.def("concatenate_rows", concatenate_rows, long_call);
  module.def("append_rows", append_rows, long_call);
}

}  // namespace feedmill::python
