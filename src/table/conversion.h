#pragma once

#include "table/features.h"
#include "table/json_text.h"

// Changing the type of values.

namespace feedmill {

/// The narrowest field that holds the values of both with none changed: null gives way to any
/// type, an integer to a wider one or to a float, structs gain each other's fields, lists unify
/// their items. Values of different kinds, such as numbers and strings, make a Json field.
/// Fails with kType if JSON cannot hold them. Some 64-bit integers do not fit the float64 or uint64
/// that this gives, and convert() refuses them; make_room() finds those.
FieldPtr unify_fields(const FieldPtr& first, const FieldPtr& second);
/// The same for two types, but null if they are of different kinds.
std::shared_ptr<arrow::DataType> unify_types(const std::shared_ptr<arrow::DataType>& first,
                                             const std::shared_ptr<arrow::DataType>& second);
/// The columns of both, in order of first appearance, each unified.
SchemaPtr unify_schemas(const SchemaPtr& first, const SchemaPtr& second);
/// `unified` with Json in place of each type of number that cannot hold one of these integers.
FieldPtr make_room(const FieldPtr& unified, const std::shared_ptr<arrow::Array>& values);
/// The schema that all the batches conform() to: unify_schemas(), then make_room().
SchemaPtr unify_batches(const arrow::RecordBatchVector& batches);

/// The values of `from` as those of `to`, as `datasets` casts: class names become labels, structs
/// are matched by name, and so on. Shares buffers wherever it can. A value that would be lost is an
/// error that names the column.
std::shared_ptr<arrow::Array> convert(const std::shared_ptr<arrow::Array>& values,
                                      const FieldPtr& from, const FieldPtr& to,
                                      Strings strings = Strings::kValues);
/// Converts each column by name. One that the batch lacks is all null.
std::shared_ptr<arrow::RecordBatch> conform(const arrow::RecordBatch& batch,
                                            const SchemaPtr& schema,
                                            Strings strings = Strings::kValues);

}  // namespace feedmill
