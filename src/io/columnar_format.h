#pragma once

#include <arrow/record_batch.h>
#include <arrow/type.h>

#include "base/fail.h"
#include "io/batch_reader.h"
#include "table/conversion.h"

// What the formats share that store their types: Parquet and Arrow.

namespace feedmill {

/// Its read() sets `decoded`, and `position` to the number of the first row. The last chunk of a
/// reader always has a batch, if only an empty one. Such chunks are known by their place in the
/// file, so raise the format's version with any change to where they are cut.
class ColumnarReader : public BatchReader {
 public:
  explicit ColumnarReader(const DataFile& file) : file_(file) {}

  BatchPtr parse(const BatchChunk& chunk, const SchemaPtr& schema) const final {
    for (const FieldPtr& field : chunk.decoded->schema()->fields()) {
      if (!schema || schema->GetFieldByName(field->name())) continue;
      fail(ErrorKind::kBadData, "{}: the column '{}' is not among the features",
           file_.path.string(), field->name());
    }
    return conform_rows(chunk.decoded, schema, [&](int64_t row, std::string_view problem) {
      fail(ErrorKind::kBadData, "{}, row {}: {}", file_.path.string(),
           static_cast<int64_t>(chunk.position) + row + 1, problem);
    });
  }

 private:
  const DataFile& file_;
};

class ColumnarFormat : public BatchFormat {
 public:
  using BatchFormat::BatchFormat;

  bool is_text() const final { return false; }

  SchemaPtr unify(std::span<const SchemaPtr> schemas) const final {
    SchemaPtr unified = schemas.front();
    for (const SchemaPtr& schema : schemas.subspan(1)) unified = unify_schemas(unified, schema);
    return unified;
  }
};

/// Calls `read`, and turns whatever it finds wrong with the file's content into an Error.
template <class Read>
auto naming_damage(const DataFile& file, std::string_view format, const Read& read) {
  try {
    return read();
  } catch (const std::exception& damage) {
    const auto* error = dynamic_cast<const Error*>(&damage);
    if (dynamic_cast<const std::bad_alloc*>(&damage) != nullptr) throw;
    if (error != nullptr && error->kind() == ErrorKind::kUnsupported) {
      fail(ErrorKind::kUnsupported, "{}: {}", file.path.string(), error->what());
    }
    if (error != nullptr && error->kind() != ErrorKind::kBadData) throw;
    file.check_unchanged();
    fail(ErrorKind::kBadData, "{}: the {} file is damaged or cut off ({})", file.path.string(),
         format, damage.what());
  }
}

}  // namespace feedmill
