#include <cstdlib>

#include "bindings.h"

// NOLINTNEXTLINE(performance-unnecessary-value-param): the macro's own signature.
NB_MODULE(_core, module) {
  using namespace feedmill::python;
  // A daemon thread keeps objects alive at exit, which is no leak. The tests ask for the warnings.
  nb::set_leak_warnings(std::getenv("FEEDMILL_LEAK_WARNINGS") != nullptr);
  module.attr("version") = FEEDMILL_VERSION;
  bind_errors();
  bind_progress(module);
  bind_tokenizer(module);
  bind_arrow_interface(module);
  bind_table(module);
  bind_features(module);
  bind_building(module);
  bind_reading(module);
  bind_rows(module);
  bind_columns(module);
  bind_loading(module);
  bind_saving(module);
  bind_cache(module);
  bind_mapping(module);
  bind_prepare(module);
}
