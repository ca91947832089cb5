#pragma once

#include <nanobind/nanobind.h>

#include "feedmill/progress.h"

namespace feedmill::python {

namespace nb = nanobind;

/// The guard for a call that may take long: it releases the GIL, shows progress and answers Ctrl-C.
class LongCall {
 public:
  LongCall();

 private:
  ProgressListener listener_;
  nb::gil_scoped_release release_;
};

void bind_errors();
void bind_progress(nb::module_& module);
void bind_tokenizer(nb::module_& module);
void bind_arrow_interface(nb::module_& module);
void bind_table(nb::module_& module);
void bind_features(nb::module_& module);
void bind_building(nb::module_& module);
void bind_reading(nb::module_& module);
void bind_rows(nb::module_& module);
void bind_columns(nb::module_& module);
void bind_loading(nb::module_& module);
void bind_saving(nb::module_& module);
void bind_cache(nb::module_& module);
void bind_mapping(nb::module_& module);
void bind_prepare(nb::module_& module);

}  // namespace feedmill::python
