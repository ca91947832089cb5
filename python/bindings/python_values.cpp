#include "python_values.h"

#include <array>
#include <unordered_map>

#include "base/fail.h"
#include "table/json_text.h"

namespace feedmill::python {
namespace {

using arrow::Type;

constexpr int kDeepestJson = 500;

PythonKind classify(PyTypeObject* type) {
  using enum PythonKind;
  if (PyType_IsSubtype(type, &PyLong_Type) != 0) return kInt;
  if (PyType_IsSubtype(type, &PyFloat_Type) != 0) return kFloat;
  if (PyType_IsSubtype(type, &PyUnicode_Type) != 0) return kText;
  for (PyTypeObject* base : {&PyList_Type, &PyTuple_Type}) {
    if (PyType_IsSubtype(type, base) != 0) return kList;
  }
  for (PyTypeObject* base : {&PyBytes_Type, &PyByteArray_Type, &PyMemoryView_Type}) {
    if (PyType_IsSubtype(type, base) != 0) return kBytes;
  }
  constexpr std::array<std::pair<std::string_view, PythonKind>, 14> kKnown{{
      {"pandas.NaTType", kMissing},
      {"pandas.NAType", kMissing},
      {"pandas.Series", kPandasSeries},
      {"pandas.Index", kPandasSeries},
      {"numpy.MaskedConstant", kMissing},
      {"numpy.MaskedArray", kOther},
      {"numpy.ndarray", kNumpy},
      {"numpy.generic", kNumpy},
      {"torch.Tensor", kTensor},
      {"datetime.date", kTime},
      {"datetime.time", kTime},
      {"datetime.timedelta", kTime},
      {"decimal.Decimal", kDecimal},
      {"uuid.UUID", kUuid},
  }};
  for (const nb::handle base : nb::borrow<nb::tuple>(type->tp_mro)) {
    const std::string module = nb::str(nb::getattr(base, "__module__", nb::none())).c_str();
    const std::string name =
        module.substr(0, module.find('.')) + '.' + nb::str(base.attr("__name__")).c_str();
    for (const auto& [known, kind] : kKnown) {
      if (name == known) return kind;
    }
  }
  return kOther;
}

char dtype_kind(nb::handle array) { return nb::str(array.attr("dtype").attr("kind")).c_str()[0]; }

TypeId type_of_format(const Py_buffer& buffer) {
  std::string_view format = buffer.format;
  if (format.starts_with('=') || format.starts_with('<')) format.remove_prefix(1);
  if (format.size() != 1) return Type::NA;
  const auto by_size = [&](TypeId one, TypeId two, TypeId four, TypeId eight) {
    return buffer.itemsize == 1   ? one
           : buffer.itemsize == 2 ? two
           : buffer.itemsize == 4 ? four
                                  : eight;
  };
  const auto among = [&](std::string_view codes) { return codes.find(format[0]) != codes.npos; };
  if (among("bhilq")) return by_size(Type::INT8, Type::INT16, Type::INT32, Type::INT64);
  if (among("BHILQ")) return by_size(Type::UINT8, Type::UINT16, Type::UINT32, Type::UINT64);
  if (among("efd")) return by_size(Type::NA, Type::HALF_FLOAT, Type::FLOAT, Type::DOUBLE);
  return format == "?" ? Type::BOOL : Type::NA;
}

bool is_instance(nb::handle value, const char* abstract_class) {
  return nb::isinstance(value, nb::module_::import_("collections.abc").attr(abstract_class));
}

nb::object tensor_values(nb::handle tensor) {
  const auto force = nb::arg("force") = true;
  try {
    return tensor.attr("numpy")(force);
  } catch (const nb::python_error& error) {
    if (!error.matches(PyExc_TypeError) || !nb::cast<bool>(tensor.attr("is_floating_point")()))
      throw;
    return tensor.attr("float")().attr("numpy")(force);  // numpy has no bfloat16.
  }
}

nb::object series_values(nb::handle series) {
  const bool is_numpy = nb::hasattr(series.attr("dtype"), "char");
  if (is_numpy && std::string_view("biuf").find(dtype_kind(series)) != std::string_view::npos) {
    return series.attr("to_numpy")();
  }
  const nb::object objects = series.attr("astype")("object");
  return objects.attr("to_numpy")(nb::arg("na_value") = nb::none()).attr("tolist")();
}

BytesOf key_text(nb::handle key) {
  if (PyUnicode_Check(key.ptr())) return BytesOf(key);
  fail(ErrorKind::kType, "the keys of a dict must be strings, not {}", Py_TYPE(key.ptr())->tp_name);
}

void append_json_members(nb::handle dict, std::string& out, bool quotes_keys, int depth) {
  out += '{';
  for (const auto [key, item] : nb::borrow<nb::dict>(dict)) {
    const nb::object held = nb::borrow(item);
    if (out.back() != '{') out += ',';
    const bool is_quoted = quotes_keys && PyNumber_Check(key.ptr()) != 0;
    append_json_string(key_text(is_quoted ? nb::str(key) : nb::borrow(key)).view(), out);
    append_json(held, out += ':', quotes_keys, depth + 1);
  }
  out += '}';
}

}  // namespace

PythonKind kind_of_type(PyTypeObject* type) {
  // Each type here is kept alive for good, so that no other takes its address.
  constexpr size_t kMostKnown = 1024;
  static std::unordered_map<PyTypeObject*, PythonKind> known;
  if (const auto found = known.find(type); found != known.end()) return found->second;
  const PythonKind kind = classify(type);
  // nanobind would report its own types as leaked.
  if (known.size() < kMostKnown && !nb::type_check(reinterpret_cast<PyObject*>(type))) {
    Py_INCREF(type);
    known.emplace(type, kind);
  }
  return kind;
}

nb::object simplify(nb::handle value, PythonKind kind) {
  if (kind == PythonKind::kTensor) return tensor_values(value);
  if (kind == PythonKind::kPandasSeries) return series_values(value);
  if (kind != PythonKind::kOther) return {};
  if (nb::hasattr(value, "as_py")) return value.attr("as_py")();
  if (PyDict_Check(value.ptr()) || is_instance(value, "Mapping") || nb::hasattr(value, "iloc")) {
    nb::dict plain;
    for (const nb::handle pair : value.attr("items")()) plain[pair[0]] = pair[1];
    return plain;
  }
  for (const char* method : {"tolist", "to_list", "__array__"}) {
    if (nb::hasattr(value, method)) return value.attr(method)();
  }
  if (nb::hasattr(value, "getpixel")) {
    fail(ErrorKind::kUnsupported, "feedmill does not encode images; give a file's path or bytes");
  }
  if (is_instance(value, "Collection")) return checked(PySequence_List(value.ptr()));
  return {};
}

void refuse(nb::handle value, std::string_view holder) {
  fail(ErrorKind::kType, "{} cannot hold {:.80}, of type {}", holder, nb::repr(value).c_str(),
       Py_TYPE(value.ptr())->tp_name);
}

NumpyView::NumpyView(nb::handle array) {
  if (PyObject_GetBuffer(array.ptr(), &buffer_, PyBUF_RECORDS_RO) != 0) {
    PyErr_Clear();
    return;
  }
  type_ = type_of_format(buffer_);
  if (type_ == Type::UINT8 && holds_times(array))
    type_ = Type::NA;  // Such a scalar shows its bytes.
}

bool holds_times(nb::handle array) {
  const char kind = dtype_kind(array);
  return kind == 'M' || kind == 'm';
}

nb::object numpy_entries(nb::handle array) {
  if (holds_times(array)) {  // tolist() would give integers for nanoseconds.
    return nb::cast<int>(array.attr("ndim")) > 0 ? checked(PySequence_List(array.ptr()))
                                                 : nb::object();
  }
  nb::object entries = array.attr("tolist")();
  if (entries.type().is(array.type())) refuse(array, "a column");  // A long double.
  return entries;
}

void append_json(nb::handle value, std::string& out, bool quotes_keys, int depth) {
  if (depth > kDeepestJson) fail(ErrorKind::kBadData, "a value is nested too deeply");
  switch (const PythonKind kind = kind_of(value)) {
    case PythonKind::kMissing:
      out += "null";
      return;
    case PythonKind::kBool:
      out += value.is(Py_True) ? "true" : "false";
      return;
    case PythonKind::kInt:
      out += BytesOf(checked(PyLong_Type.tp_repr(value.ptr()))).view();
      return;
    case PythonKind::kFloat:
      return append_json_float(PyFloat_AS_DOUBLE(value.ptr()), out);
    case PythonKind::kText:
      return append_json_string(BytesOf(value).view(), out);
    case PythonKind::kDict:
      return append_json_members(value, out, quotes_keys, depth);
    case PythonKind::kList:
      out += '[';
      for (const nb::handle item : value) {
        if (out.back() != '[') out += ',';
        append_json(item, out, quotes_keys, depth + 1);
      }
      out += ']';
      return;
    default:
      const nb::object simpler =
          kind == PythonKind::kNumpy ? numpy_entries(value) : simplify(value, kind);
      if (!simpler.is_valid()) refuse(value, "JSON, in which values of mixed kinds are stored,");
      append_json(simpler, out, quotes_keys, depth + 1);
  }
}

std::string KeyPositions::add(nb::handle key) {
  std::string name(key_text(key).view());
  if (!positions_.is_valid()) positions_ = nb::dict();
  positions_[key] = keys_.size();
  keys_.push_back(nb::borrow(key));
  return name;
}

size_t KeyPositions::look_up(nb::handle key, size_t guess) {
  PyObject* found = keys_.empty() ? nullptr : PyDict_GetItem(positions_.ptr(), key.ptr());
  if (found == nullptr) return size();
  const size_t position = PyLong_AsSize_t(found);
  if (position == guess) keys_[guess] = nb::borrow(key);
  return position;
}

}  // namespace feedmill::python
