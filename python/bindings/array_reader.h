#pragma once

#include "value_reader.h"

namespace feedmill::python {

/// A reader for the numpy or the torch format, which `arrays` describes: see Arrays in Python.
/// Every array that it makes owns its memory.
ValueReaderPtr make_array_reader(const FieldPtr& field, nb::handle arrays);

}  // namespace feedmill::python
