#include "bindings.h"

namespace feedmill::python {

void bind_saving(nb::module_& /*module*/) {}

}  // namespace feedmill::python
