#include "row_key.h"

#include "base/fail.h"

namespace feedmill::python {
namespace {

int64_t row_at(nb::handle number, int64_t size) {
  if (PyBool_Check(number.ptr())) {
    fail(ErrorKind::kType, "a bool is not a row number; to choose rows by a mask, use filter()");
  }
  const int64_t row = PyNumber_AsSsize_t(number.ptr(), PyExc_IndexError);
  if (row == -1 && PyErr_Occurred() != nullptr) nb::raise_python_error();
  if (row < -size || row >= size) {
    fail(ErrorKind::kOutOfRange, "row {} is out of bounds for a dataset of {} rows", row, size);
  }
  return row < 0 ? row + size : row;
}

/// Among many numbers, a whole float is taken too: arithmetic on arrays of indices makes them.
int64_t listed_row_at(nb::handle number, int64_t size) {
  if (PyIndex_Check(number.ptr())) return row_at(number, size);
  const nb::int_ whole(number);
  if (!whole.equal(number)) {
    fail(ErrorKind::kType, "{} is not a row number", nb::repr(number).c_str());
  }
  return row_at(whole, size);
}

/// An array of numpy, torch, pandas or pyarrow as a list, or as a number if it has no axes.
nb::object without_array(nb::handle key) {
  if (!PyList_Check(key.ptr())) {
    for (const char* method : {"tolist", "to_pylist"}) {
      if (nb::hasattr(key, method)) return key.attr(method)();
    }
  }
  return nb::borrow(key);
}

}  // namespace

RowKey RowKey::parse(nb::handle key, int64_t size) {
  if (PyLong_Check(key.ptr())) return {RowIndex::range(row_at(key, size), 1), true};
  if (PySlice_Check(key.ptr())) {
    Py_ssize_t first = 0, stop = 0, step = 0;
    if (PySlice_Unpack(key.ptr(), &first, &stop, &step) != 0) nb::raise_python_error();
    const int64_t count = PySlice_AdjustIndices(size, &first, &stop, step);
    return {RowIndex::range(count > 0 ? first : 0, count, count > 1 ? step : 1), false};
  }
  if (nb::isinstance<RowKey>(key)) {
    const auto& parsed = nb::cast<const RowKey&>(key);
    parsed.rows.check_within(size);
    return parsed;
  }
  const nb::object plain = without_array(key);
  if (PyIndex_Check(plain.ptr())) return {RowIndex::range(row_at(plain, size), 1), true};
  if (!nb::isinstance<nb::iterable>(plain)) {
    fail(ErrorKind::kType,
         "a dataset is indexed by an int, a slice, a column's name or a collection of ints, not {}",
         nb::inst_name(key).c_str());
  }
  std::vector<int64_t> rows;
  for (const nb::handle number : plain) rows.push_back(listed_row_at(number, size));
  return {RowIndex::list(std::move(rows)), false};
}

}  // namespace feedmill::python
