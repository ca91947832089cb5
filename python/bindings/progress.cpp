#include <nanobind/stl/string_view.h>

#include "bindings.h"

namespace feedmill::python {
namespace {

void report(const Progress& progress) {
  const nb::gil_scoped_acquire gil;
  nb::module_::import_("feedmill._progress").attr("show")(progress);
  if (PyErr_CheckSignals() != 0) throw nb::python_error();
}

}  // namespace

LongCall::LongCall() : listener_(report) {}

void bind_progress(nb::module_& module) {
  nb::class_<Progress>(module, "Progress")
      .def_ro("stage", &Progress::stage)
      .def_ro("unit", &Progress::unit)
      .def_ro("done", &Progress::done)
      .def_ro("total", &Progress::total)
      .def_ro("seconds", &Progress::seconds)
      .def_ro("finished", &Progress::finished);
}

}  // namespace feedmill::python
