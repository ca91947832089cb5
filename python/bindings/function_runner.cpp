#include "function_runner.h"

#include <arrow/array/array_primitive.h>
#include <arrow/record_batch.h>
#include <nanobind/stl/string.h>

#include "base/fail.h"
#include "output_collector.h"
#include "unit_store.h"

namespace feedmill::python {
namespace {

constexpr size_t kCoroutinesAtOnce = 1000;

// Lets an error from `action` tell which rows it was about.
template <class Action>
void naming_rows(int64_t first, int64_t count, const Action& action) {
  const auto place = [&] {
    return count == 1 ? fmt::format("row {}", first)
                      : fmt::format("rows {} to {}", first, first + count - 1);
  };
  try {
    action();
  } catch (const nb::python_error& error) {
    if (error.matches(PyExc_Exception))
      error.value().attr("add_note")(fmt::format("feedmill: this happened at {}", place()));
    throw;
  } catch (const Error& error) {
    fail(error.kind(), "{}: {}", place(), error.what());
  }
}

struct Invocation {
  int64_t first = 0;
  int64_t count = 0;
  std::vector<nb::object> arguments;
  nb::handle lazy_row;
};

void prepare_arguments(const FunctionCall& call, RowSource& source, Invocation& invocation) {
  auto& [first, count, arguments, lazy_row] = invocation;
  arguments.clear();
  if (!call.read_formatted.is_none()) {
    for (const nb::handle argument : call.read_formatted(first, count))
      arguments.push_back(nb::borrow(argument));
  } else if (call.input_columns) {
    for (const int column : *call.input_columns)
      arguments.push_back(source.read(column, first, count));
  } else if (call.lazy_type.is_none()) {
    arguments.push_back(source.read_dict(first, count));
  } else {
    lazy_row = arguments.emplace_back(source.read_lazily(call.lazy_type, first, count));
  }
  if (call.with_indices && call.batch_size == 0) arguments.push_back(nb::int_(first));
  if (call.with_indices && call.batch_size > 0) {
    nb::list indices;
    for (int64_t row = first; row < first + count; ++row) indices.append(row);
    arguments.push_back(std::move(indices));
  }
  for (const nb::handle argument : call.more_arguments) arguments.push_back(nb::borrow(argument));
}

nb::object call_with(nb::handle function, const std::vector<nb::object>& arguments) {
  static_assert(sizeof(nb::object) == sizeof(PyObject*));
  PyObject* result =
      PyObject_Vectorcall(function.ptr(), reinterpret_cast<PyObject* const*>(arguments.data()),
                          arguments.size(), nullptr);
  if (result == nullptr) throw nb::python_error();
  return nb::steal(result);
}

// Calls the function on the rows that `store` has not passed, and `absorb` on each result.
template <class Absorb>
std::vector<Unit> call_on_rows(const FunctionCall& call, RowSource& source, int64_t end,
                               UnitStore& store, Sink& sink, const Absorb& absorb) {
  const bool awaits = !call.await_all.is_none();
  std::vector<Invocation> group(awaits ? kCoroutinesAtOnce : 1);
  store.skip_finished(end);
  return store.fill(sink, [&] {
    while (store.position() < end) {
      size_t size = 0;
      for (int64_t row = store.position(); row < end && size < group.size();
           row += group[size++].count) {
        group[size].first = row;
        group[size].count = std::clamp<int64_t>(call.batch_size, 1, end - row);
        naming_rows(row, group[size].count, [&] { prepare_arguments(call, source, group[size]); });
      }
      nb::object awaited;
      if (awaits) {
        nb::list coroutines;
        for (size_t index = 0; index < size; ++index)
          coroutines.append(call_with(call.function, group[index].arguments));
        awaited = call.await_all(coroutines);
      }
      for (size_t index = 0; index < size; ++index) {
        const Invocation& invocation = group[index];
        naming_rows(invocation.first, invocation.count, [&] {
          absorb(invocation, awaits ? awaited[index].attr("result")()
                                    : call_with(call.function, invocation.arguments));
        });
        store.advance(invocation.count, sink);
      }
    }
  });
}

class ColumnSink final : public Sink {
 public:
  ColumnSink(RowSource& source, const MapOutput& output, UnitStore& store)
      : collector_(source, {output.features ? schema_from_features(*output.features) : nullptr,
                            output.keeps_types, output.uneven_dicts_as_json}),
        store_(store) {}

  int64_t byte_size() const override { return collector_.byte_size(); }
  FunctionOutput take() override { return collector_.take(); }

  void add(const OutputCollector::Call& call, nb::handle result) {
    if (!collector_.plan(call, result)) store_.cut(*this);
    store_.sink_is_torn = true;
    collector_.add(call);
    store_.sink_is_torn = false;
  }

 private:
  OutputCollector collector_;
  UnitStore& store_;
};

struct RowSink final : Sink {
  int64_t byte_size() const override { return std::ssize(bytes_of(rows)); }

  FunctionOutput take() override {
    const int64_t count = std::ssize(rows);
    const auto kept = std::make_shared<arrow::Int64Array>(
        count, arrow::Buffer::FromVector(std::exchange(rows, {})));
    FunctionOutput output;
    output.values = arrow::RecordBatch::Make(arrow::schema({arrow::field("rows", kept->type())}),
                                             count, {kept});
    return output;
  }

  std::vector<int64_t> rows;
};

bool is_true(nb::handle value) {
  const int truth = PyObject_IsTrue(value.ptr());
  if (truth < 0) throw nb::python_error();
  return truth != 0;
}

}  // namespace

std::vector<Unit> run_map(const FunctionStep& step, const FunctionCall& call,
                          const MapOutput& output, int64_t first, int64_t end,
                          const RunHooks& hooks) {
  const auto source = std::make_shared<RowSource>(step.input(), call.batch_size > 0);
  UnitStore store(step, hooks, first);
  ColumnSink sink(*source, output, store);
  std::vector<nb::object> removed;
  removed.reserve(output.removed_columns.size());
  for (const std::string& name : output.removed_columns) removed.push_back(nb::cast(name));

  store.is_resumable = false;  // A function that returns nothing is there for its side effects.
  std::vector<Unit> units = call_on_rows(
      call, *source, end, store, sink, [&](const Invocation& invocation, nb::object result) {
        OutputCollector::Call given{invocation.first, invocation.count, invocation.lazy_row, false,
                                    call.batch_size > 0};
        const bool gives_nothing = result.is_none();
        store.is_resumable |= !gives_nothing;
        const bool gives_its_row = result.is(given.lazy_row);
        if (!gives_nothing && !gives_its_row &&
            (!PyDict_CheckExact(result.ptr()) || given.gives_columns)) {
          const nb::object normalized = output.to_dict(result);
          result = normalized[0];
          if (is_true(normalized[1])) {
            given.is_table = given.gives_columns = true;
            return sink.add(given, result);
          }
        }
        if (!gives_nothing && !output.updates_input) return sink.add(given, result);
        const nb::handle input = given.lazy_row && !gives_nothing
                                     ? RowSource::values_behind(given.lazy_row)
                                     : nb::handle(source->placeholders());
        if (removed.empty() && (gives_nothing || gives_its_row)) return sink.add(given, input);
        const nb::object merged = nb::steal(PyDict_Copy(input.ptr()));
        if (!merged) throw nb::python_error();
        for (const nb::object& name : removed) {
          if (PyDict_GetItem(merged.ptr(), name.ptr()) != nullptr) nb::del(merged[name]);
        }
        if (!gives_nothing && !gives_its_row && PyDict_Update(merged.ptr(), result.ptr()) != 0)
          throw nb::python_error();
        sink.add(given, merged);
      });
  if (!store.is_resumable) hooks.gave_nothing();
  return units;
}

std::vector<Unit> run_filter(const FunctionStep& step, const FunctionCall& call, int64_t first,
                             int64_t end, const RunHooks& hooks) {
  const auto source = std::make_shared<RowSource>(
      call.dict_columns ? step.input().select_columns(*call.dict_columns) : step.input(),
      call.batch_size > 0);
  UnitStore store(step, hooks, first);
  RowSink sink;
  return call_on_rows(
      call, *source, end, store, sink, [&](const Invocation& invocation, nb::object result) {
        if (call.batch_size == 0) {
          if (is_true(result)) sink.rows.push_back(invocation.first);
          return;
        }
        for (const char* to_list : {"to_pylist", "tolist"}) {
          if (nb::hasattr(result, to_list)) result = result.attr(to_list)();
        }
        std::vector<int64_t> kept;
        int64_t row = invocation.first;
        for (const nb::handle answer : result) {
          if (is_true(answer)) kept.push_back(row);
          ++row;
        }
        if (row - invocation.first != invocation.count) {
          fail(ErrorKind::kInvalidArgument, "the function gave {} answers for {} rows",
               row - invocation.first, invocation.count);
        }
        sink.rows.insert(sink.rows.end(), kept.begin(), kept.end());
      });
}

std::vector<Unit> run_generator(const FunctionStep& step, nb::handle rows, const MapOutput& output,
                                const RunHooks& hooks) {
  RowSource no_columns(step.input(), false);
  UnitStore store(step, hooks, 0);
  store.is_resumable = false;
  ColumnSink sink(no_columns, output, store);
  const nb::iterator iterator = nb::iter(rows);
  return store.fill(sink, [&] {
    for (bool more = true; more;) {
      naming_rows(store.position(), 1, [&] {
        nb::object row = nb::steal(PyIter_Next(iterator.ptr()));
        if (PyErr_Occurred() != nullptr) throw nb::python_error();
        more = row.is_valid();
        if (!more) return;
        if (!PyDict_CheckExact(row.ptr())) row = output.to_dict(row)[0];
        sink.add({store.position(), 1, {}}, row);
      });
      if (more) store.advance(1, sink);
    }
  });
}

}  // namespace feedmill::python
