#include "feedmill/tokenizer.h"

#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/vector.h>

#include "base/key.h"
#include "base/simd.h"
#include "bindings.h"
#include "tokenizer/pipeline.h"

namespace feedmill::python {

void bind_tokenizer(nb::module_& module) {
  nb::class_<Tokenizer>(module, "Tokenizer")
      .def_static("from_file", &Tokenizer::from_file, nb::call_guard<LongCall>())
      .def_static("from_folder", &Tokenizer::from_folder, nb::call_guard<LongCall>())
      .def("encode",
           [](const Tokenizer& tokenizer, const nb::str& text) {
             Py_ssize_t size = 0;
             const char* utf8 = PyUnicode_AsUTF8AndSize(text.ptr(), &size);
             if (utf8 == nullptr) throw nb::python_error();
             const LongCall guard;
             return tokenizer.encode({utf8, static_cast<size_t>(size)});
           })
      .def("token_to_id", &Tokenizer::token_to_id)
      .def_prop_ro("fingerprint",
                   [](const Tokenizer& tokenizer) {
                     return Key("tokenizer")
                         .digest(tokenizer.pipeline().digest)
                         .number(tokenizer.eos_id().value_or(-1))
                         .finish()
                         .hex();
                   })
      .def_prop_ro("vocab_size", &Tokenizer::vocab_size)
      .def_prop_ro("eos_id", &Tokenizer::eos_id);
  module.def("simd_targets", simd_targets);
  module.def("use_simd_target", use_simd_target);
}

}  // namespace feedmill::python
