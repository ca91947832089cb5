#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>

#include "bindings.h"
#include "store/file_identities.h"

namespace feedmill::python {
namespace {

std::string hash_buffer(nb::handle contiguous) {
  Py_buffer view;
  if (PyObject_GetBuffer(contiguous.ptr(), &view, PyBUF_SIMPLE) != 0) throw nb::python_error();
  const Digest digest =
      hash_bytes({static_cast<const char*>(view.buf), static_cast<size_t>(view.len)});
  PyBuffer_Release(&view);
  return digest.hex();
}

struct IdentitiesInCache {
  explicit IdentitiesInCache(const Path& folder) : cache(folder) {}

  Cache cache;
  FileIdentities identities{cache};
};

}  // namespace

void bind_cache(nb::module_& module) {
  module.def("hash_bytes", hash_buffer);
  nb::class_<IdentitiesInCache>(module, "FileIdentities")
      .def(nb::init<Path>())
      .def_prop_ro("cache_contents",
                   [](const IdentitiesInCache& self) { return self.cache.contents(); })
      .def(
          "identify",
          [](IdentitiesInCache& self, const Path& path) {
            const std::optional<Digest> digest = self.identities.identify(path);
            return digest ? std::optional(digest->hex()) : std::nullopt;
          },
          nb::call_guard<LongCall>())
      .def("save", [](IdentitiesInCache& self) { self.identities.save(); });
}

}  // namespace feedmill::python
