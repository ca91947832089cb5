#include "bindings.h"

namespace feedmill::python {

void bind_reading(nb::module_& /*module*/) {}

}  // namespace feedmill::python
