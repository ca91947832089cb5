#include "lazy_row.h"

#include <arrow/type.h>

// One of these objects is made for each row of a map, so the type uses the C API directly.

namespace feedmill::python {
namespace {

struct LazyValues {
  PyObject base;
  PyObject* values;
  PyObject* as_read;  // A list with the outline of each value that was read, by column.
  std::shared_ptr<RowSource> source;
  int64_t first;
  int64_t count;
};

struct Placeholder {
  PyObject base;
  int column;
};

PyTypeObject* lazy_values_type = nullptr;
PyTypeObject* placeholder_type = nullptr;

LazyValues& as_lazy(PyObject* self) { return *reinterpret_cast<LazyValues*>(self); }

nb::object checked(PyObject* made) {
  if (made == nullptr) throw nb::python_error();
  return nb::steal(made);
}

bool is_sequence(PyObject* value) { return PyList_CheckExact(value) || PyTuple_CheckExact(value); }

// A copy of a value's containers. The leaves that a reader makes are immutable, and so are shared.
nb::object outline(PyObject* value) {
  if (PyDict_CheckExact(value)) {
    nb::dict copy;
    for (const auto [key, item] : nb::borrow<nb::dict>(value)) copy[key] = outline(item.ptr());
    return copy;
  }
  if (!is_sequence(value)) return nb::borrow(value);
  const Py_ssize_t size = PySequence_Fast_GET_SIZE(value);
  nb::object copy = checked(PyList_New(size));
  for (Py_ssize_t index = 0; index < size; ++index) {
    PyList_SET_ITEM(copy.ptr(), index,
                    outline(PySequence_Fast_GET_ITEM(value, index)).release().ptr());
  }
  return copy;
}

bool fits_outline(PyObject* value, PyObject* copy) {
  if (value == copy) return true;
  if (PyDict_CheckExact(value) && PyDict_CheckExact(copy)) {
    if (PyDict_GET_SIZE(value) != PyDict_GET_SIZE(copy)) return false;
    for (const auto [key, item] : nb::borrow<nb::dict>(copy)) {
      PyObject* now = PyDict_GetItem(value, key.ptr());
      if (now == nullptr || !fits_outline(now, item.ptr())) return false;
    }
    return true;
  }
  if (!is_sequence(value) || !PyList_CheckExact(copy)) return false;
  PyObject** items = PySequence_Fast_ITEMS(value);
  PyObject** copies = PySequence_Fast_ITEMS(copy);
  return std::equal(items, items + PySequence_Fast_GET_SIZE(value), copies,
                    copies + PyList_GET_SIZE(copy), fits_outline);
}

PyObject* read_value(LazyValues& row, PyObject* key, int column) try {
  nb::object value = row.source->read(column, row.first, row.count);
  if (row.as_read == nullptr)
    row.as_read = checked(PyList_New(std::ssize(row.source->table().columns()))).release().ptr();
  PyList_SetItem(row.as_read, column, outline(value.ptr()).release().ptr());
  return PyDict_SetItem(row.values, key, value.ptr()) == 0 ? value.release().ptr() : nullptr;
} catch (nb::python_error& error) {
  error.restore();
  return nullptr;
} catch (const std::exception& error) {
  PyErr_SetString(PyExc_ValueError, error.what());
  return nullptr;
}

PyObject* get_item(PyObject* self, PyObject* key) {
  LazyValues& row = as_lazy(self);
  PyObject* value = PyDict_GetItemWithError(row.values, key);
  if (value == nullptr)
    return PyErr_Occurred() != nullptr ? nullptr : PyObject_GetItem(row.values, key);
  const int column = RowSource::placeholder_column(value);
  return column < 0 ? Py_NewRef(value) : read_value(row, key, column);
}

int set_item(PyObject* self, PyObject* key, PyObject* value) {
  PyObject* values = as_lazy(self).values;
  return value != nullptr ? PyDict_SetItem(values, key, value) : PyDict_DelItem(values, key);
}

Py_ssize_t length(PyObject* self) { return PyDict_GET_SIZE(as_lazy(self).values); }
int contains(PyObject* self, PyObject* key) { return PyDict_Contains(as_lazy(self).values, key); }
PyObject* iterate(PyObject* self) { return PyObject_GetIter(as_lazy(self).values); }

int traverse(PyObject* self, visitproc visit, void* arg) {
  Py_VISIT(Py_TYPE(self));
  Py_VISIT(as_lazy(self).values);
  return 0;
}

void deallocate(PyObject* self) {
  PyTypeObject* type = Py_TYPE(self);
  PyObject_GC_UnTrack(self);
  Py_XDECREF(as_lazy(self).values);
  Py_XDECREF(as_lazy(self).as_read);
  std::destroy_at(&as_lazy(self).source);
  type->tp_free(self);
  Py_DECREF(type);
}

template <class Function>
PyType_Slot slot(int id, Function* function) {
  return {id, reinterpret_cast<void*>(function)};
}

PyTypeObject* make_type(const char* name, size_t size, unsigned flags,
                        std::vector<PyType_Slot> slots) {
  slots.push_back({});
  PyType_Spec spec{
      name, static_cast<int>(size), 0,
      flags | static_cast<unsigned>(Py_TPFLAGS_DEFAULT | Py_TPFLAGS_DISALLOW_INSTANTIATION),
      slots.data()};
  return reinterpret_cast<PyTypeObject*>(checked(PyType_FromSpec(&spec)).release().ptr());
}

}  // namespace

RowSource::RowSource(Table table, bool batched) : table_(std::move(table)), batched_(batched) {
  for (const FieldPtr& field : table_.schema()->fields()) {
    const nb::object placeholder = checked(PyType_GenericAlloc(placeholder_type, 0));
    reinterpret_cast<Placeholder*>(placeholder.ptr())->column = static_cast<int>(cursors_.size());
    // An interned name is the very object that a function has for it, and so is found at once.
    PyObject* name = nb::str(field->name().data(), field->name().size()).release().ptr();
    PyUnicode_InternInPlace(&name);
    placeholders_[nb::steal(name)] = placeholder;
    cursors_.push_back({ValueReader::make(field), {}});
  }
}

int RowSource::position_of(nb::handle name) const {
  PyObject* placeholder = PyDict_GetItem(placeholders_.ptr(), name.ptr());
  return placeholder != nullptr ? placeholder_column(placeholder) : -1;
}

nb::object RowSource::read(int column, int64_t first, int64_t count) {
  Cursor& cursor = cursors_[column];
  const Column& values = *table_.columns()[column];
  if (batched_) return cursor.reader->read_list(values, first, count);
  if (first < cursor.run_start || first >= cursor.run_start + cursor.run.count) {
    cursor.run = values.locate(first, values.size() - first);
    cursor.run_start = first;
  }
  return cursor.reader->read(*cursor.run.data, cursor.run.first + first - cursor.run_start);
}

nb::object RowSource::read_dict(int64_t first, int64_t count) {
  nb::object row = checked(PyDict_Copy(placeholders_.ptr()));
  for (const auto [name, placeholder] : placeholders_)
    row[name] = read(placeholder_column(placeholder), first, count);
  return row;
}

nb::object RowSource::read_lazily(nb::handle type, int64_t first, int64_t count) {
  nb::object values = checked(PyDict_Copy(placeholders_.ptr()));
  nb::object self = checked(PyType_GenericAlloc(reinterpret_cast<PyTypeObject*>(type.ptr()), 0));
  LazyValues& row = as_lazy(self.ptr());
  std::construct_at(&row.source, shared_from_this());
  row.values = values.release().ptr();
  row.first = first;
  row.count = count;
  return self;
}

int RowSource::placeholder_column(nb::handle value) {
  return Py_IS_TYPE(value.ptr(), placeholder_type) != 0
             ? reinterpret_cast<Placeholder*>(value.ptr())->column
             : -1;
}

nb::handle RowSource::values_behind(nb::handle row) { return as_lazy(row.ptr()).values; }

bool RowSource::is_as_read(nb::handle row, int column, nb::handle value) {
  PyObject* as_read = as_lazy(row.ptr()).as_read;
  PyObject* copy = as_read != nullptr ? PyList_GET_ITEM(as_read, column) : nullptr;
  return copy != nullptr && fits_outline(value.ptr(), copy);
}

void bind_lazy_row(nb::module_& module) {
  placeholder_type = make_type("feedmill._core.Placeholder", sizeof(Placeholder), 0, {});
  lazy_values_type = make_type(
      "feedmill._core.LazyValues", sizeof(LazyValues), Py_TPFLAGS_BASETYPE | Py_TPFLAGS_HAVE_GC,
      {slot(Py_mp_subscript, get_item), slot(Py_mp_ass_subscript, set_item),
       slot(Py_mp_length, length), slot(Py_sq_contains, contains), slot(Py_tp_iter, iterate),
       slot(Py_tp_traverse, traverse), slot(Py_tp_dealloc, deallocate)});
  module.def(
      "lazy_values_type", [] { return nb::borrow(reinterpret_cast<PyObject*>(lazy_values_type)); },
      nb::sig("def lazy_values_type() -> typing.Any"));
}

}  // namespace feedmill::python
