#include "value_writer.h"

#include <arrow/array/array_base.h>
#include <arrow/array/concatenate.h>
#include <arrow/array/util.h>
#include <arrow/chunked_array.h>

#include "arrow_interface.h"
#include "base/arrow_status.h"
#include "base/fail.h"
#include "table/conversion.h"
#include "table/gather.h"
#include "value_builder.h"

namespace feedmill::python {
namespace {

constexpr int64_t kChunkBytes = 512 * kMiB;

TypeId integers_for(std::string_view column) {
  if (column == "input_ids") return arrow::Type::INT32;
  const bool is_mask =
      column == "attention_mask" || column == "token_type_ids" || column == "special_tokens_mask";
  return is_mask ? arrow::Type::INT8 : arrow::Type::INT64;
}

bool is_arrow(nb::handle values) {
  if (!nb::hasattr(values, "__arrow_c_array__") && !nb::hasattr(values, "__arrow_c_stream__")) {
    return false;
  }
  // The strings and lists of Polars have layouts of their own, which would show as features.
  const nb::object dtype = nb::getattr(values, "dtype", nb::none());
  return !nb::hasattr(dtype, "is_temporal") || nb::cast<bool>(dtype.attr("is_numeric")()) ||
         nb::cast<bool>(dtype.attr("is_temporal")());
}

}  // namespace

struct ValueWriter::State {
  State(std::string column, FieldPtr feature, WriterOptions settings)
      : name(std::move(column)),
        declared(std::move(feature)),
        options(settings),
        builder(new_builder()) {}

  ValueBuilder new_builder() const {
    const bool narrows = options.narrows_by_name && !declared;
    return {name, declared.get(), options, narrows ? integers_for(name) : arrow::Type::INT64};
  }

  template <class Work>
  void naming_errors(const Work& work) {
    try {
      work();
    } catch (const Error& error) {
      fail(error.kind(), "column '{}': {}", name, error.what());
    } catch (const nb::python_error& error) {
      const bool is_type = error.matches(PyExc_TypeError);
      if (!is_type && !error.matches(PyExc_ValueError)) throw;
      fail(is_type ? ErrorKind::kType : ErrorKind::kBadData, "column '{}': {}", name,
           nb::str(error.value()).c_str());
    }
  }

  void end_chunk() {
    chunk_rows += builder.size();
    chunk_bytes += builder.byte_size();
    chunks.push_back(builder.finish());
    builder = new_builder();
  }

  void end_chunk_if_full() {
    if (builder.byte_size() <= kChunkBytes) return;
    end_chunk();
    check_signals();
  }

  void append(nb::handle value) {
    builder.append(value);
    end_chunk_if_full();
  }

  void extend_arrow(nb::handle source) {
    const std::shared_ptr<arrow::ChunkedArray> values = import_values(source);
    const FieldPtr field =
        import_schema(arrow::Schema({arrow::field(name, values->type())}))->field(0);
    if (builder.size() > 0) end_chunk();
    arrow::ArrayVector arrays = values->chunks();
    if (arrays.empty()) arrays.push_back(check(arrow::MakeEmptyArray(values->type())));
    for (const ArrayPtr& array : arrays) {
      chunk_rows += array->length();
      chunk_bytes += byte_size_of({array->data().get(), 0, array->length()});
      chunks.push_back({field, arrow::MakeArray(with_type(*array->data(), field->type()))});
    }
  }

  void extend_numpy(nb::handle array) {
    const auto rows = static_cast<int64_t>(nb::len(array));
    if (holds_times(array) && nb::cast<int>(array.attr("ndim")) == 1) {
      return extend_arrow(nb::module_::import_("pyarrow").attr("array")(array.attr("copy")()));
    }
    const int64_t row_bytes = nb::cast<int64_t>(array.attr("nbytes")) / std::max<int64_t>(rows, 1);
    const int64_t step = kChunkBytes / (row_bytes + 1) + 1;
    for (int64_t first = 0; first == 0 || first < rows; first += step) {
      const nb::object part = array[nb::slice(first, first + step)];
      if (!builder.append_entries(part)) extend(numpy_entries(part));
      end_chunk_if_full();
    }
  }

  void extend(nb::handle values) {
    switch (const PythonKind kind = kind_of(values)) {
      case PythonKind::kList:
        for (int64_t done = 0; done < PySequence_Fast_GET_SIZE(values.ptr());) {
          done = builder.append_items(values, done, kChunkBytes);
          end_chunk_if_full();
        }
        return;
      case PythonKind::kNumpy:
        return extend_numpy(values);
      case PythonKind::kTensor:
      case PythonKind::kPandasSeries:
        return extend(simplify(values, kind));
      case PythonKind::kOther:
        if (is_arrow(values)) return extend_arrow(values);
        if (nb::hasattr(values, "keys") || !nb::isinstance<nb::iterable>(values)) break;
        for (const nb::handle value : values) append(value);
        return;
      default:
        break;
    }
    fail(ErrorKind::kType, "expected a list or an array of values, not {}",
         Py_TYPE(values.ptr())->tp_name);
  }

  std::string name;
  FieldPtr declared;
  WriterOptions options;
  ValueBuilder builder;
  std::vector<Result> chunks;  // What came before the builder's values, each with its own type.
  int64_t chunk_rows = 0;
  int64_t chunk_bytes = 0;
};

ValueWriter::ValueWriter(std::string name, FieldPtr declared, WriterOptions options) {
  if (declared) declared = declared->WithName(name);
  state_ = std::make_unique<State>(std::move(name), std::move(declared), options);
}
ValueWriter::ValueWriter(ValueWriter&&) noexcept = default;
ValueWriter& ValueWriter::operator=(ValueWriter&&) noexcept = default;
ValueWriter::~ValueWriter() = default;

void ValueWriter::append(nb::handle value) {
  state_->naming_errors([&] { state_->append(value); });
}

void ValueWriter::append_nulls(int64_t count) { state_->builder.append_nulls(count); }

void ValueWriter::extend(nb::handle values) {
  state_->naming_errors([&] { state_->extend(values); });
}

int64_t ValueWriter::size() const { return state_->chunk_rows + state_->builder.size(); }

int64_t ValueWriter::byte_size() const { return state_->chunk_bytes + state_->builder.byte_size(); }

ValueWriter::Chunks ValueWriter::finish_chunks() {
  State& state = *state_;
  if (state.builder.size() > 0 || state.chunks.empty()) {
    state.naming_errors([&] { state.end_chunk(); });
  }
  const std::vector<Result> chunks = std::exchange(state.chunks, {});
  state.chunk_rows = state.chunk_bytes = 0;
  Chunks result{state.declared, {}};
  if (!state.declared) {
    result.field = chunks.front().field;
    for (const Result& chunk : chunks) result.field = unify_fields(result.field, chunk.field);
    for (const Result& chunk : chunks) result.field = make_room(result.field, chunk.values);
    result.field = decoded_field(result.field);
  }
  const Strings strings = state.declared ? Strings::kJsonTexts : Strings::kValues;
  for (const Result& chunk : chunks) {
    result.values.push_back(convert(chunk.values, chunk.field, result.field, strings));
  }
  return result;
}

ValueWriter::Result ValueWriter::finish() {
  const Chunks chunks = finish_chunks();
  Result result{chunks.field, chunks.values.front()};
  if (chunks.values.size() > 1) {
    state_->naming_errors([&] { result.values = check(arrow::Concatenate(chunks.values)); });
  }
  return result;
}

}  // namespace feedmill::python
