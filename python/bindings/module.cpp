#include "bindings.h"

// NOLINTNEXTLINE(performance-unnecessary-value-param): the macro's own signature.
NB_MODULE(_core, module) {
  using namespace feedmill::python;
  module.attr("__version__") = FEEDMILL_VERSION;
  bind_errors();
  bind_progress(module);
  bind_tokenizer(module);
  bind_dataset(module);
  bind_prepare(module);
}
