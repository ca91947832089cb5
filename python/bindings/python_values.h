#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "bindings.h"
#include "table/arrays.h"
#include "table/numbers.h"

// Looking into the Python values that go into columns. Imports nothing that is not yet imported.

namespace feedmill::python {

enum class PythonKind : uint8_t {
  kMissing,  ///< None, and pandas' NA and NaT.
  kBool,
  kInt,
  kFloat,
  kText,
  kBytes,
  kList,  ///< Or a tuple.
  kDict,
  kNumpy,  ///< An array or a scalar.
  kTensor,
  kPandasSeries,
  kTime,
  kDecimal,
  kUuid,
  kOther,
};

PythonKind kind_of_type(PyTypeObject* type);

inline PythonKind kind_of(nb::handle value) {
  PyTypeObject* type = Py_TYPE(value.ptr());
  if (type == &PyUnicode_Type) return PythonKind::kText;
  if (type == &PyLong_Type) return PythonKind::kInt;
  if (type == &PyFloat_Type) return PythonKind::kFloat;
  if (type == &PyList_Type || type == &PyTuple_Type) return PythonKind::kList;
  if (type == &PyDict_Type) return PythonKind::kDict;
  if (type == &PyBool_Type) return PythonKind::kBool;
  return value.is_none() ? PythonKind::kMissing : kind_of_type(type);
}

/// Takes the new reference that a CPython call returns, or throws its exception.
inline nb::object checked(PyObject* result) {
  if (result == nullptr) throw nb::python_error();
  return nb::steal(result);
}

inline void check_signals() {
  if (PyErr_CheckSignals() != 0) throw nb::python_error();
}

/// The same value as a simpler kind: a tensor or series as a numpy array or a list, a mapping as a
/// dict, and so on. Invalid if there is none.
nb::object simplify(nb::handle value, PythonKind kind);
[[noreturn]] void refuse(nb::handle value, std::string_view holder);

/// The UTF-8 of a str, or the content of a bytes-like object. Unlike PyUnicode_AsUTF8(), it leaves
/// no copy behind in the str.
class BytesOf {
 public:
  explicit BytesOf(nb::handle value) {
    PyObject* object = value.ptr();
    if (PyUnicode_Check(object) && PyUnicode_IS_COMPACT_ASCII(object)) {
      view_ = {static_cast<const char*>(PyUnicode_DATA(object)),
               static_cast<size_t>(PyUnicode_GET_LENGTH(object))};
      return;
    }
    bytes_ = checked(PyUnicode_Check(object) ? PyUnicode_AsUTF8String(object)
                                             : PyBytes_FromObject(object));
    view_ = {PyBytes_AS_STRING(bytes_.ptr()), static_cast<size_t>(PyBytes_GET_SIZE(bytes_.ptr()))};
  }
  std::string_view view() const { return view_; }

 private:
  nb::object bytes_;
  std::string_view view_;
};

/// The memory of a numpy array or scalar of numbers or booleans.
class NumpyView {
 public:
  explicit NumpyView(nb::handle array);
  NumpyView(const NumpyView&) = delete;
  NumpyView& operator=(const NumpyView&) = delete;
  ~NumpyView() { PyBuffer_Release(&buffer_); }

  /// NA if it holds anything else, and then there is no buffer().
  TypeId type() const { return type_; }
  const Py_buffer& buffer() const { return buffer_; }

 private:
  Py_buffer buffer_{};
  TypeId type_ = arrow::Type::NA;
};

/// A numpy array as a list of its entries, or a scalar as a plain value.
nb::object numpy_entries(nb::handle array);
/// Whether a numpy array or scalar holds datetime64 or timedelta64.
bool holds_times(nb::handle array);

/// Reads datetimes, dates, times and timedeltas, also those of numpy and pandas.
class TimeScanner {
 public:
  struct Time {
    TypePtr type;  ///< Null for NaT.
    int64_t count = 0;
  };
  Time read(nb::handle value);

 private:
  Time read_datetime(nb::handle value);

  nb::object zone_;  // The last one seen, and its type.
  TypePtr zoned_type_;
};

/// Fails with kType for what JSON cannot hold. With `quotes_keys`, a number as a key is a string.
void append_json(nb::handle value, std::string& out, bool quotes_keys, int depth = 0);

/// The positions of the keys of dicts, which mostly come as the same objects in the same order.
class KeyPositions {
 public:
  /// size() for a key that is not there.
  size_t find(nb::handle key, size_t guess) {
    return guess < keys_.size() && keys_[guess].is(key) ? guess : look_up(key, guess);
  }
  /// Returns the key as a name.
  std::string add(nb::handle key);
  size_t size() const { return keys_.size(); }

 private:
  size_t look_up(nb::handle key, size_t guess);

  std::vector<nb::object> keys_;
  nb::object positions_;
};

}  // namespace feedmill::python
