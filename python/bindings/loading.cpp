#include "bindings.h"

namespace feedmill::python {

void bind_loading(nb::module_& /*module*/) {}

}  // namespace feedmill::python
