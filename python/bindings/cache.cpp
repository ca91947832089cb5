#include "bindings.h"

namespace feedmill::python {

void bind_cache(nb::module_& /*module*/) {}

}  // namespace feedmill::python
