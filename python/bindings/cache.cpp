#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/vector.h>

#include "bindings.h"
#include "store/explain.h"
#include "store/file_identities.h"
#include "store/prune.h"
#include "table/table.h"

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

// Texts that hold users' paths, or were cut short, need not be UTF-8.
template <class Owner>
auto lenient(std::string Owner::* member) {
  return [member](const Owner& owner) {
    const std::string& text = owner.*member;
    return nb::steal<nb::str>(PyUnicode_DecodeUTF8(text.data(), std::ssize(text), "replace"));
  };
}

void bind_pruning(nb::module_& module) {
  nb::class_<CacheEntry>(module, "CacheEntry")
      .def_ro("id", &CacheEntry::id)
      .def_ro("is_finished", &CacheEntry::is_finished)
      .def_ro("operation", &CacheEntry::operation)
      .def_prop_ro("details", lenient(&CacheEntry::details))
      .def_ro("size", &CacheEntry::size)
      .def_ro("created_ns", &CacheEntry::created_ns)
      .def_ro("used_ns", &CacheEntry::used_ns)
      .def_ro("is_in_use", &CacheEntry::is_in_use);
  nb::class_<Inventory>(module, "Inventory")
      .def_ro("entries", &Inventory::entries)
      .def_ro("blob_bytes", &Inventory::blob_bytes);
  nb::class_<PruneReport>(module, "PruneReport")
      .def_ro("removed", &PruneReport::removed)
      .def_ro("spared", &PruneReport::spared)
      .def_ro("freed_bytes", &PruneReport::freed_bytes);

  module.def("cache_folder", [](const Path& folder) { return Cache(folder).folder(); });
  module.def(
      "list_cache", [](const Path& folder) { return Inventory(Cache(folder)); },
      nb::call_guard<LongCall>());
  module.def(
      "prune_cache",
      [](const Path& folder, bool all, std::optional<double> unused_seconds,
         std::optional<uint64_t> max_size,
         bool dry_run) { return prune(Cache(folder), {all, unused_seconds, max_size, dry_run}); },
      nb::arg("folder"), nb::arg("all"), nb::arg("unused_seconds").none(),
      nb::arg("max_size").none(), nb::arg("dry_run"), nb::call_guard<LongCall>());
  module.def(
      "prune_derived",
      [](const Table& table) {
        const Origin& origin = table.origin();
        return origin.cache.empty() ? PruneReport()
                                    : prune_derived(Cache(origin.cache), origin.source());
      },
      nb::call_guard<LongCall>());
  module.def("remove_temporary_blobs", [] { remove_temporary_blobs(); });
}

void bind_explaining(nb::module_& module) {
  using Change = Explanation::Change;
  nb::enum_<Change::Kind>(module, "ChangeKind")
      .value("changed", Change::Kind::kChanged)
      .value("added", Change::Kind::kAdded)
      .value("removed", Change::Kind::kRemoved)
      .value("reordered", Change::Kind::kReordered);
  nb::class_<Change>(module, "Change")
      .def_ro("kind", &Change::kind)
      .def_prop_ro("part", lenient(&Change::name))
      .def_prop_ro("before", lenient(&Change::before))
      .def_prop_ro("after", lenient(&Change::after));
  nb::enum_<Explanation::Reason>(module, "Reason")
      .value("first", Explanation::Reason::kFirst)
      .value("changed", Explanation::Reason::kChanged)
      .value("requested", Explanation::Reason::kRequested)
      .value("lost", Explanation::Reason::kLost);
  nb::class_<Explanation>(module, "Explanation")
      .def_ro("id", &Explanation::id)
      .def_ro("operation", &Explanation::operation)
      .def_ro("created_ns", &Explanation::created_ns)
      .def_ro("reason", &Explanation::reason)
      .def_ro("earlier_id", &Explanation::earlier_id)
      .def_ro("changes", &Explanation::changes);
  module.def(
      "explain_cache",
      [](const Path& folder, std::string_view id) { return explain(Cache(folder), id); },
      nb::call_guard<LongCall>());
}

}  // namespace

void bind_cache(nb::module_& module) {
  bind_pruning(module);
  bind_explaining(module);
  module.def("hash_bytes", hash_buffer);
  nb::class_<IdentitiesInCache>(module, "FileIdentities")
      .def(nb::init<Path>())
      .def_prop_ro(
          "cache_contents",
          [](const IdentitiesInCache& self) {
            return nb::steal<nb::str>(PyUnicode_DecodeFSDefault(self.cache.contents().c_str()));
          })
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
