#include <cstring>

#include "bindings.h"
#include "feedmill/error.h"

namespace feedmill::python {
namespace {

PyObject* exception_type(ErrorKind kind) {
  switch (kind) {
    case ErrorKind::kNotFound:
      return PyExc_FileNotFoundError;
    case ErrorKind::kOutOfRange:
      return PyExc_IndexError;
    case ErrorKind::kUnsupported:
      return PyExc_NotImplementedError;
    case ErrorKind::kType:
      return PyExc_TypeError;
    case ErrorKind::kKey:
      return PyExc_KeyError;
    case ErrorKind::kPermission:
      return PyExc_PermissionError;
    case ErrorKind::kIo:
      return PyExc_OSError;
    default:
      return PyExc_ValueError;
  }
}

}  // namespace

void bind_errors() {
  nb::register_exception_translator([](const std::exception_ptr& thrown, void*) {
    try {
      std::rethrow_exception(thrown);
    } catch (const Error& error) {
      // A path in the message need not be UTF-8.
      const nb::object message = nb::steal(PyUnicode_DecodeUTF8(
          error.what(), static_cast<Py_ssize_t>(std::strlen(error.what())), "backslashreplace"));
      PyErr_SetObject(exception_type(error.kind()), message.ptr());
    }
  });
}

}  // namespace feedmill::python
