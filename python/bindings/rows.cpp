#include "bindings.h"

namespace feedmill::python {

void bind_rows(nb::module_& /*module*/) {}

}  // namespace feedmill::python
