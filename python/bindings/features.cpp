#include "bindings.h"

namespace feedmill::python {

void bind_features(nb::module_& /*module*/) {}

}  // namespace feedmill::python
