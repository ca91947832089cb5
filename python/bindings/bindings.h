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
void bind_dataset(nb::module_& module);
void bind_prepare(nb::module_& module);

}  // namespace feedmill::python
