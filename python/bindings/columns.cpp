#include "bindings.h"

namespace feedmill::python {

void bind_columns(nb::module_& /*module*/) {}

}  // namespace feedmill::python
