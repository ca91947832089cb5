#pragma once

#include <string_view>
#include <utility>

#include "python_values.h"
#include "table/layout.h"
#include "value_reader.h"

// What the kinds of ValueReader are made of.

namespace feedmill::python {

/// A list whose items must all be set, through items_of(), before Python sees it.
inline nb::list unfilled_list(int64_t size) {
  return nb::steal<nb::list>(checked(PyList_New(size)).release());
}
inline PyObject** items_of(const nb::list& list) { return PySequence_Fast_ITEMS(list.ptr()); }

/// Keeps the cycle collector from walking, again and again, what one call is still building.
class CollectorPause {
 public:
  CollectorPause() = default;
  CollectorPause(const CollectorPause&) = delete;
  CollectorPause& operator=(const CollectorPause&) = delete;
  ~CollectorPause() {
    if (was_enabled_) PyGC_Enable();
  }

 private:
  bool was_enabled_ = PyGC_Disable() != 0;
};

/// Makes dicts that all have the same keys. Copying a model spares each its growth.
class DictMaker {
 public:
  void add_key(std::string_view name) {
    PyObject* key = nb::str(name.data(), name.size()).release().ptr();
    PyUnicode_InternInPlace(&key);
    model_[keys_.emplace_back(nb::steal(key))] = nb::none();
  }
  /// All its values are None.
  nb::object make() const { return checked(PyDict_Copy(model_.ptr())); }
  void set(nb::handle dict, size_t key, nb::handle value) const {
    if (PyDict_SetItem(dict.ptr(), keys_[key].ptr(), value.ptr()) != 0) nb::raise_python_error();
  }

 private:
  std::vector<nb::object> keys_;
  nb::dict model_;
};

/// A reader that gives None for a null, and else `make(data, index)`.
template <class Make>
ValueReaderPtr nullable_reader(Make make) {
  class Reader final : public ValueReader {
   public:
    explicit Reader(Make make) : make_(std::move(make)) {}

    nb::object read(const arrow::ArrayData& data, int64_t index) const override {
      if (is_null_at(data, index)) return nb::none();
      return make_(data, index);
    }
    void read_run(const Run& run, PyObject** out) const override {
      const arrow::ArrayData& data = *run.data;
      for (int64_t index = run.first, end = index + run.count; index < end; ++index) {
        *out++ = read(data, index).release().ptr();
      }
    }

   private:
    Make make_;
  };
  return std::make_unique<Reader>(std::move(make));
}

/// Reads a struct as a dict, with one reader for each of its fields. A null field is None.
ValueReaderPtr struct_reader(const arrow::DataType& type, std::vector<ValueReaderPtr> fields);
/// Reads a date, time, timestamp or duration. Null if only pyarrow can.
ValueReaderPtr time_reader(const arrow::DataType& type);

nb::object text_value(std::string_view utf8);
/// What `json.loads` makes of the text.
nb::object json_value(std::string_view text);

}  // namespace feedmill::python
