#pragma once

#include "table/features.h"

// Changing the type of values.

namespace feedmill {

/// The narrowest field that holds the values of both with none changed: null gives way to any
/// type, an integer to a wider one or to a float, structs gain each other's fields, lists unify
/// their items. Values of different kinds, such as numbers and strings, make a Json field.
FieldPtr unify_fields(const FieldPtr& first, const FieldPtr& second);
/// The columns of both, in order of first appearance, each unified.
SchemaPtr unify_schemas(const SchemaPtr& first, const SchemaPtr& second);

/// The values of `from` as those of `to`, as `datasets` casts: class names become labels, structs
/// are matched by name, and so on. Shares buffers wherever it can. A value that would be lost is an
/// error that names the column.
std::shared_ptr<arrow::Array> convert(const std::shared_ptr<arrow::Array>& values,
                                      const FieldPtr& from, const FieldPtr& to);
/// Converts each column by name. One that the batch lacks is all null.
std::shared_ptr<arrow::RecordBatch> conform(const arrow::RecordBatch& batch,
                                            const SchemaPtr& schema);

}  // namespace feedmill
