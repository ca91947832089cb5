#include "bindings.h"

namespace feedmill::python {

void bind_building(nb::module_& /*module*/) {}

}  // namespace feedmill::python
