#include "array_reader.h"

#include <arrow/util/float16.h>

#include <limits>
#include <span>

#include "reader_parts.h"
#include "table/feature_details.h"

namespace feedmill::python {
namespace {

using arrow::ArrayData;
using arrow::Type;
using arrow::util::Float16;
using Runs = std::span<const Run>;
using Shape = std::vector<int64_t>;

/// What the readers need of numpy, and of an Arrays from Python.
struct Library {
  explicit Library(nb::handle arrays)
      : arrays(nb::borrow(arrays)),
        finish(arrays.attr("finish")),
        is_torch(nb::cast<bool>(arrays.attr("is_torch"))),
        has_dtype(nb::cast<bool>(arrays.attr("has_dtype"))) {}

  nb::object dtype(const std::string& name) const { return numpy.attr("dtype")(name.c_str()); }

  nb::object numpy = nb::module_::import_("numpy");
  nb::object empty = numpy.attr("empty");
  nb::object arrays;
  nb::object finish;
  bool is_torch;
  bool has_dtype;
};

int64_t count_of(Runs runs) {
  int64_t count = 0;
  for (const Run& run : runs) count += run.count;
  return count;
}

nb::object shape_tuple(const Shape& shape) {
  nb::object tuple = checked(PyTuple_New(std::ssize(shape)));
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    PyTuple_SET_ITEM(tuple.ptr(), axis, nb::int_(shape[axis]).release().ptr());
  }
  return tuple;
}

nb::list list_of(const ValueReader& reader, Runs runs) {
  const CollectorPause pause;
  nb::list list = unfilled_list(count_of(runs));
  PyObject** out = items_of(list);
  for (const Run& run : runs) {
    reader.read_run(run, out);
    out += run.count;
  }
  return list;
}

class ArrayReader : public ValueReader {
 public:
  explicit ArrayReader(Library library) : library_(std::move(library)) {}

  /// Several values together: stacked if they can be, else each by itself.
  virtual nb::object read_together(Runs runs) const {
    const Shape shape{count_of(runs)};
    nb::object stacked = stack(runs, shape);
    return stacked.is_valid() ? stacked : collect(runs, shape);
  }

  /// One array whose first axes are `shape`, filled with the values. Invalid if they do not fit
  /// one.
  virtual nb::object stack(Runs runs, const Shape& shape) const {
    return library_.is_torch ? nb::object() : collect(runs, shape);
  }

  nb::object read_batch(const Column& column, int64_t first, int64_t count) const override {
    std::vector<Run> runs;
    column.for_each_run(first, count, [&](const Run& run) {
      prefetch_slot(run);
      runs.push_back(run);
    });
    return read_together(runs);
  }

 protected:
  Library library_;

 private:
  /// An array of objects, or for torch, which has none, a list.
  nb::object collect(Runs runs, const Shape& shape) const {
    nb::list list = list_of(*this, runs);
    if (library_.is_torch) return list;
    nb::object array = library_.numpy.attr("fromiter")(list, "O", list.size());
    return shape.size() == 1 ? array : array.attr("reshape")(shape_tuple(shape));
  }
};

using ArrayReaderPtr = std::unique_ptr<ArrayReader>;

/// Values that no array type holds: strings, structs and the like.
class ObjectReader : public ArrayReader {
 public:
  ObjectReader(const Library& library, ValueReaderPtr values)
      : ArrayReader(library), values_(std::move(values)) {}

  nb::object read(const ArrayData& data, int64_t index) const override {
    return values_->read(data, index);
  }

 protected:
  ValueReaderPtr values_;
};

/// Values whose kind shows only once they are Python's, such as parsed JSON.
class ConvertingReader final : public ObjectReader {
 public:
  ConvertingReader(const Library& library, const FieldPtr& field, const char* one, const char* many)
      : ObjectReader(library, ValueReader::make(field)),
        convert_one_(library.arrays.attr(one)),
        convert_many_(library.arrays.attr(many)) {}

  nb::object read(const ArrayData& data, int64_t index) const override {
    return convert_one_(values_->read(data, index));
  }
  nb::object read_together(Runs runs) const override {
    return convert_many_(list_of(*values_, runs));
  }

 private:
  nb::object convert_one_;
  nb::object convert_many_;
};

class ListReader final : public ArrayReader {
 public:
  /// `length` is that which the feature gives every list, else -1.
  ListReader(const Library& library, ArrayReaderPtr item, int64_t length)
      : ArrayReader(library), item_(std::move(item)), length_(length) {}

  nb::object read(const ArrayData& data, int64_t index) const override {
    if (is_null_at(data, index)) return nb::none();
    const Run items = items_at(data, index);
    return item_->read_together({&items, 1});
  }

  nb::object read_together(Runs runs) const override {
    nb::object stacked = stack(runs, {count_of(runs)});
    return stacked.is_valid() ? stacked : library_.arrays.attr("join")(list_of(*this, runs));
  }

  nb::object stack(Runs runs, const Shape& shape) const override {
    std::vector<Run> all;
    int64_t length = -1;
    for (const Run& run : runs) {
      for (int64_t index = run.first; index < run.first + run.count; ++index) {
        if (is_null_at(*run.data, index)) return {};
        const Run items = items_at(*run.data, index);
        if (length >= 0 && items.count != length) return {};
        length = items.count;
        if (!all.empty() && all.back().data == items.data &&
            all.back().first + all.back().count == items.first) {
          all.back().count += length;
        } else {
          all.push_back(items);
        }
      }
    }
    if (length < 0) length = length_;  // There are no lists to measure.
    if (length < 0) return {};
    Shape deeper = shape;
    deeper.push_back(length);
    return item_->stack(all, deeper);
  }

 private:
  ArrayReaderPtr item_;
  int64_t length_;
};

template <class T, class Test>
bool all_values(Runs runs, const Test& test) {
  for (const Run& run : runs) {
    for (int64_t index = run.first; index < run.first + run.count; ++index) {
      if (!is_null_at(*run.data, index) && !test(value_at<T>(*run.data, index))) return false;
    }
  }
  return true;
}

bool has_nulls(Runs runs) {
  for (const Run& run : runs) {
    if (!run.data->MayHaveNulls()) continue;
    for (int64_t index = run.first; index < run.first + run.count; ++index) {
      if (is_null_at(*run.data, index)) return true;
    }
  }
  return false;
}

/// A new numpy array of `dtype`, which is a `To`, holding the values, and `missing` for each null.
template <class From, class To>
nb::object fill(const Library& library, Runs runs, const Shape& shape, nb::handle dtype,
                To missing) {
  nb::object array = library.empty(shape_tuple(shape), dtype);
  Py_buffer view;
  if (PyObject_GetBuffer(array.ptr(), &view, PyBUF_WRITABLE) != 0) nb::raise_python_error();
  To* out = static_cast<To*>(view.buf);
  for (const Run& run : runs) {
    if (run.count == 0) continue;
    if constexpr (std::is_same_v<From, bool>) {
      for (int64_t index = 0; index < run.count; ++index) {
        out[index] = value_at<bool>(*run.data, run.first + index);
      }
    } else {
      const From* values = run.data->GetValues<From>(1) + run.first;
      std::transform(values, values + run.count, out, [](From x) { return static_cast<To>(x); });
    }
    if (run.data->MayHaveNulls()) {
      for (int64_t index = 0; index < run.count; ++index) {
        if (is_null_at(*run.data, run.first + index)) out[index] = missing;
      }
    }
    out += run.count;
  }
  PyBuffer_Release(&view);
  return array;
}

template <class T>
class NumberReader final : public ArrayReader {
 public:
  NumberReader(const Library& library, const FieldPtr& field, const char* dtype)
      : ArrayReader(library), plain_(ValueReader::make(field)), stored_(library.dtype(dtype)) {}

  nb::object read(const ArrayData& data, int64_t index) const override {
    if (!library_.is_torch && library_.finish.is_none() && !is_null_at(data, index)) {
      return scalar_type_(plain_->read(data, index));
    }
    const Run run{&data, index, 1};
    nb::object scalar = stack({&run, 1}, {});
    if (!scalar.is_valid()) return plain_->read(data, index);
    if (!library_.is_torch) return scalar[nb::tuple()];
    return scalar;
  }

  nb::object stack(Runs runs, const Shape& shape) const override {
    nb::object array = numpy_array(runs, shape);
    return !array.is_valid() || library_.finish.is_none() ? array : library_.finish(array);
  }

 private:
  nb::object numpy_array(Runs runs, const Shape& shape) const {
    // A dtype that the user asked for must be reached from the exact values.
    const bool single = library_.is_torch && !library_.has_dtype;
    if constexpr (std::is_same_v<T, bool>) {
      return has_nulls(runs) ? nb::object() : fill<T>(library_, runs, shape, stored_, false);
    } else if constexpr (std::is_integral_v<T>) {
      if (has_nulls(runs)) {
        if (single && fit_float<float>(runs)) return floats<float>(runs, shape, float32_);
        return fit_float<double>(runs) ? floats<double>(runs, shape, float64_) : nb::object();
      }
      const bool widen =
          library_.is_torch && (!std::is_same_v<T, uint64_t> ||
                                all_values<T>(runs, [](T x) { return std::in_range<int64_t>(x); }));
      return widen ? fill<T>(library_, runs, shape, int64_, int64_t{0})
                   : fill<T>(library_, runs, shape, stored_, T{0});
    } else {
      return single ? floats<float>(runs, shape, float32_) : floats<T>(runs, shape, stored_);
    }
  }

  template <class Float>
  nb::object floats(Runs runs, const Shape& shape, nb::handle dtype) const {
    return fill<T>(library_, runs, shape, dtype, Float(std::numeric_limits<float>::quiet_NaN()));
  }

  template <class Float>
  static bool fit_float(Runs runs) {
    return all_values<T>(runs, [](T x) {
      constexpr int64_t kLimit = int64_t{1} << std::numeric_limits<Float>::digits;
      return std::cmp_less_equal(x, kLimit) && std::cmp_greater_equal(x, -kLimit);
    });
  }

  ValueReaderPtr plain_;
  nb::object stored_;
  nb::object scalar_type_ = stored_.attr("type");
  nb::object int64_ = library_.dtype("int64");
  nb::object float32_ = library_.dtype("float32");
  nb::object float64_ = library_.dtype("float64");
};

/// Dates, timestamps and durations as numpy has them.
template <class Ticks>
class TickReader final : public ArrayReader {
 public:
  TickReader(const Library& library, const std::string& dtype)
      : ArrayReader(library), dtype_(library.dtype(dtype)) {}

  nb::object read(const ArrayData& data, int64_t index) const override {
    const Run run{&data, index, 1};
    return stack({&run, 1}, {})[nb::tuple()];
  }

  nb::object stack(Runs runs, const Shape& shape) const override {
    constexpr int64_t kNotATime = std::numeric_limits<int64_t>::min();
    nb::object array = fill<Ticks>(library_, runs, shape, int64_, kNotATime).attr("view")(dtype_);
    return library_.finish.is_none() ? array : library_.finish(array);
  }

 private:
  nb::object dtype_;
  nb::object int64_ = library_.dtype("int64");
};

/// Null unless numpy has a type for these times.
ArrayReaderPtr tick_reader(const Library& library, const arrow::DataType& type) {
  const auto with_unit = [&](const std::string& kind, arrow::TimeUnit::type unit) {
    constexpr const char* kUnits[] = {"[s]", "[ms]", "[us]", "[ns]"};
    return std::make_unique<TickReader<int64_t>>(library, kind + kUnits[unit]);
  };
  switch (type.id()) {
    case Type::DATE32:
      return std::make_unique<TickReader<int32_t>>(library, "datetime64[D]");
    case Type::DATE64:
      return with_unit("datetime64", arrow::TimeUnit::MILLI);
    case Type::TIMESTAMP:
      return with_unit("datetime64", static_cast<const arrow::TimestampType&>(type).unit());
    case Type::DURATION:
      return with_unit("timedelta64", static_cast<const arrow::DurationType&>(type).unit());
    default:
      return nullptr;
  }
}

/// `axes` are what is left of the shape of an ArrayND feature that the field is part of.
ArrayReaderPtr make_reader(const Library& library, const FieldPtr& field, Shape axes = {}) {
  const arrow::DataType& type = *field->type();
  const std::string kind = feature_kind(*field);
  if (kind == "Json" || unwrap(type) != nullptr) {
    return std::make_unique<ConvertingReader>(library, field, "convert", "convert");
  }
  const auto numbers = [&]<class T>(T /*zero*/, const char* dtype) {
    return std::make_unique<NumberReader<T>>(library, field, dtype);
  };
  switch (type.id()) {
    case Type::BOOL:
      return numbers(bool{}, "bool");
    case Type::INT8:
      return numbers(int8_t{}, "int8");
    case Type::INT16:
      return numbers(int16_t{}, "int16");
    case Type::INT32:
      return numbers(int32_t{}, "int32");
    case Type::INT64:
      return numbers(int64_t{}, "int64");
    case Type::UINT8:
      return numbers(uint8_t{}, "uint8");
    case Type::UINT16:
      return numbers(uint16_t{}, "uint16");
    case Type::UINT32:
      return numbers(uint32_t{}, "uint32");
    case Type::UINT64:
      return numbers(uint64_t{}, "uint64");
    case Type::HALF_FLOAT:
      return numbers(Float16{}, "float16");
    case Type::FLOAT:
      return numbers(float{}, "float32");
    case Type::DOUBLE:
      return numbers(double{}, "float64");
    case Type::LIST:
    case Type::LARGE_LIST:
    case Type::FIXED_SIZE_LIST:
    case Type::LIST_VIEW:
    case Type::LARGE_LIST_VIEW: {
      if (is_array(kind)) axes = array_shape(*field);
      if (axes.empty()) axes = {-1};
      auto item = make_reader(library, type.field(0), {axes.begin() + 1, axes.end()});
      return std::make_unique<ListReader>(library, std::move(item), axes.front());
    }
    case Type::STRUCT: {
      if (is_media(kind)) break;
      std::vector<ValueReaderPtr> fields;
      for (const FieldPtr& child : type.fields()) fields.push_back(make_reader(library, child));
      return std::make_unique<ObjectReader>(library, struct_reader(type, std::move(fields)));
    }
    default:
      if (auto reader = library.is_torch ? nullptr : tick_reader(library, type)) return reader;
  }
  return std::make_unique<ObjectReader>(library, ValueReader::make(field));
}

}  // namespace

ValueReaderPtr make_array_reader(const FieldPtr& field, nb::handle arrays) {
  const Library library(arrays);
  const Type::type id = field->type()->id();
  if (!(is_text(id) || is_bytes(id)) || feature_kind(*field) == "Json")
    return make_reader(library, field);
  if (library.is_torch) return ValueReader::make(field);
  return std::make_unique<ConvertingReader>(library, field, "text", "texts");
}

}  // namespace feedmill::python
