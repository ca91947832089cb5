#include "arrow_interface.h"

#include <arrow/c/abi.h>
#include <arrow/c/bridge.h>
#include <arrow/chunked_array.h>
#include <arrow/record_batch.h>

#include "base/arrow_status.h"

namespace feedmill::python {
namespace {

constexpr const char* kSchemaName = "arrow_schema";
constexpr const char* kArrayName = "arrow_array";
constexpr const char* kStreamName = "arrow_array_stream";

template <class Struct>
Struct* unwrap(nb::handle capsule, const char* name) {
  void* pointer = PyCapsule_GetPointer(capsule.ptr(), name);
  if (pointer == nullptr) throw nb::python_error();
  return static_cast<Struct*>(pointer);
}

// A consumer that takes the content clears `release`.
template <class Struct, class Fill>
nb::object wrap(const char* name, const Fill& fill) {
  auto* content = new Struct{};
  nb::capsule capsule(content, name, [](void* pointer) noexcept {
    auto* held = static_cast<Struct*>(pointer);
    if (held->release != nullptr) held->release(held);
    delete held;
  });
  check(fill(content));
  return capsule;
}

}  // namespace

ArrowBatches import_batches(nb::handle source) {
  const nb::object capsule = source.attr("__arrow_c_stream__")();
  auto* stream = unwrap<ArrowArrayStream>(capsule, kStreamName);
  const nb::gil_scoped_release release;  // The producer may have threads that need the GIL.
  const auto reader = check(arrow::ImportRecordBatchReader(stream));
  return {reader->schema(), check(reader->ToRecordBatches())};
}

std::shared_ptr<arrow::ChunkedArray> import_values(nb::handle source) {
  if (nb::hasattr(source, "__arrow_c_array__")) {
    const nb::object capsules = source.attr("__arrow_c_array__")();
    return std::make_shared<arrow::ChunkedArray>(
        check(arrow::ImportArray(unwrap<ArrowArray>(capsules[1], kArrayName),
                                 unwrap<ArrowSchema>(capsules[0], kSchemaName))));
  }
  const nb::object capsule = source.attr("__arrow_c_stream__")();
  return check(arrow::ImportChunkedArray(unwrap<ArrowArrayStream>(capsule, kStreamName)));
}

std::shared_ptr<arrow::Field> import_field(nb::handle source) {
  const nb::object capsule = source.attr("__arrow_c_schema__")();
  return check(arrow::ImportField(unwrap<ArrowSchema>(capsule, kSchemaName)));
}

nb::object stream_capsule(std::shared_ptr<arrow::RecordBatchReader> reader) {
  return wrap<ArrowArrayStream>(kStreamName, [&](ArrowArrayStream* out) {
    return arrow::ExportRecordBatchReader(std::move(reader), out);
  });
}

nb::object schema_capsule(const arrow::Field& field) {
  return wrap<ArrowSchema>(kSchemaName,
                           [&](ArrowSchema* out) { return arrow::ExportField(field, out); });
}

nb::object export_batches(ArrowBatches batches) { return nb::cast(std::move(batches)); }

void bind_arrow_interface(nb::module_& module) {
  nb::class_<ArrowBatches>(module, "ArrowBatches")
      .def(
          "__arrow_c_stream__",
          [](const ArrowBatches& self, nb::handle /*requested_schema*/) {
            return stream_capsule(check(arrow::RecordBatchReader::Make(self.batches, self.schema)));
          },
          nb::arg("requested_schema") = nb::none());
}

}  // namespace feedmill::python
