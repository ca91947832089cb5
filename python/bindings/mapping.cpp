#include "bindings.h"

namespace feedmill::python {

void bind_mapping(nb::module_& /*module*/) {}

}  // namespace feedmill::python
