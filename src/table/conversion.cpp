#include "table/conversion.h"

#include <arrow/array/array_binary.h>
#include <arrow/array/array_nested.h>
#include <arrow/array/array_primitive.h>
#include <arrow/array/util.h>
#include <arrow/compute/api_vector.h>
#include <arrow/record_batch.h>

#include "base/arrow_compute.h"
#include "base/fail.h"
#include "table/arrays.h"
#include "table/feature_details.h"

namespace feedmill {
namespace {

using arrow::Field;
using arrow::Type;

ArrayPtr convert_values(const ArrayPtr& values, const Field& from, const Field& to,
                        Strings strings);

ArrayPtr nulls(const TypePtr& type, int64_t count) {
  return check(arrow::MakeArrayOfNull(type, count));
}

ArrayPtr retyped(const ArrayPtr& values, const TypePtr& type) {
  return values->type() == type ? values : arrow::MakeArray(with_type(*values->data(), type));
}

/// Structs that are null where `like` is.
ArrayPtr make_structs(const TypePtr& type, const arrow::ArrayVector& members,
                      const arrow::Array& like) {
  return std::make_shared<arrow::StructArray>(type, like.length(), members, validity_of(like),
                                              like.null_count());
}

ArrayPtr to_labels(const ArrayPtr& values, const Field& to) {
  const ClassNames classes(to);
  if (!is_text(values->type_id())) {
    ArrayPtr labels = cast_values(values, arrow::int64());
    const auto& typed = static_cast<const arrow::Int64Array&>(*labels);
    int64_t highest = -1;
    for (int64_t row = 0; row < typed.length(); ++row) {
      if (typed.Value(row) > highest && typed.IsValid(row)) highest = typed.Value(row);
    }
    classes.check(highest);
    return labels;
  }
  const auto names =
      std::static_pointer_cast<arrow::LargeStringArray>(cast_values(values, arrow::large_utf8()));
  std::vector<int64_t> labels(names->length());
  for (int64_t row = 0; row < names->length(); ++row) {
    if (names->IsValid(row)) labels[row] = classes.label(names->GetView(row));
  }
  return std::make_shared<arrow::Int64Array>(names->length(),
                                             arrow::Buffer::FromVector(std::move(labels)),
                                             validity_of(*names), names->null_count());
}

/// Paths or contents of files as the structs that media are stored in.
ArrayPtr to_media(const ArrayPtr& values, const TypePtr& type) {
  const int given = is_text(values->type_id()) ? 1 : 0;
  arrow::ArrayVector members(2);
  members[given] = cast_values(values, type->field(given)->type());
  members[1 - given] = nulls(type->field(1 - given)->type(), values->length());
  return make_structs(type, members, *values);
}

void check_shape(ArrayPtr arrays, const Field& field) {
  const std::vector<int64_t> shape = array_shape(field);
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    const FlatLists lists = flatten_lists(*arrays);
    for (int64_t row = 0; shape[axis] >= 0 && row < arrays->length(); ++row) {
      const int64_t size = lists.starts[row + 1] - lists.starts[row];
      if (size != shape[axis] && (axis > 0 || arrays->IsValid(row))) {
        fail(ErrorKind::kBadData, "an array has size {} on axis {}, but its feature has size {}",
             size, axis, shape[axis]);
      }
    }
    arrays = lists.items;
  }
}

ArrayPtr convert_structs(const arrow::StructArray& values, const arrow::DataType& from,
                         const TypePtr& to, Strings strings) {
  arrow::ArrayVector members(to->fields().size());
  for (int source = 0; source < from.num_fields(); ++source) {
    const Field& field = *from.field(source);
    const int target = static_cast<const arrow::StructType&>(*to).GetFieldIndex(field.name());
    if (target < 0) fail(ErrorKind::kType, "its feature has no field '{}'", field.name());
    // Flattening hides what lies under a null struct, which need not be convertible.
    const ArrayPtr member = same_feature(field, *to->field(target))
                                ? values.field(source)
                                : check(values.GetFlattenedField(source));
    members[target] = convert_values(member, field, *to->field(target), strings);
  }
  for (int target = 0; target < to->num_fields(); ++target) {
    if (!members[target]) members[target] = nulls(to->field(target)->type(), values.length());
  }
  return make_structs(to, members, values);
}

ArrayPtr convert_storage(const ArrayPtr& values, const Field& from, const TypePtr& to,
                         Strings strings) {
  const Type::type source = values->type_id();
  const Type::type target = to->id();
  if (from.type()->Equals(*to, /*check_metadata=*/true)) return values;
  if (const TypePtr inner = unwrap(*to)) {
    ArrayPtr plain = convert_storage(values, from, inner, strings);
    if (target == Type::EXTENSION) return retyped(plain, to);
    if (target == Type::RUN_END_ENCODED) {
      const arrow::compute::RunEndEncodeOptions options(to->field(0)->type());
      return check(arrow::compute::RunEndEncode(plain, options, compute_context())).make_array();
    }
    return cast_values(
        check(arrow::compute::DictionaryEncode(plain, arrow::compute::DictionaryEncodeOptions(),
                                               compute_context()))
            .make_array(),
        to);
  }
  if (source == Type::STRUCT && target == Type::STRUCT) {
    return convert_structs(static_cast<arrow::StructArray&>(*values), *from.type(), to, strings);
  }
  if (is_any_list(source) && is_any_list(target)) {
    FlatLists lists = flatten_lists(*values);
    lists.items = convert_values(lists.items, *from.type()->field(0), *to->field(0), strings);
    return make_lists(to, lists, *values);
  }
  if (arrow::is_nested(source) || arrow::is_nested(target) || target == Type::NA) {
    if (values->null_count() == values->length()) return nulls(to, values->length());
    fail(ErrorKind::kType, "cannot cast {} to {}", from.type()->ToString(), to->ToString());
  }
  return cast_values(values, to);
}

ArrayPtr convert_values(const ArrayPtr& values, const Field& from, const Field& to,
                        Strings strings) {
  const TypePtr& type = to.type();
  const Type::type source = values->type_id();
  if (same_feature(from, to)) return retyped(values, type);
  if (source == Type::NA) return nulls(type, values->length());
  if (const ArrayPtr inner = unwrap(values)) {
    return convert_values(inner, *from.WithType(inner->type()), to, strings);
  }
  const std::string kind = feature_kind(to);
  if (kind == "ClassLabel") return to_labels(values, to);
  if (kind == "Json" && feature_kind(from) != kind) {
    return cast_values(to_json_texts(values, from, strings), type);
  }
  if (is_media(kind) && (is_text(source) || is_bytes(source))) return to_media(values, type);
  ArrayPtr converted = retyped(convert_storage(values, from, type, strings), type);
  if (is_array(kind)) check_shape(converted, to);
  return converted;
}

}  // namespace

ArrayPtr convert(const ArrayPtr& values, const FieldPtr& from, const FieldPtr& to,
                 Strings strings) {
  try {
    return convert_values(values, *from, *to, strings);
  } catch (const Error& error) {
    fail(error.kind(), "column '{}': {}", to->name(), error.what());
  }
}

std::shared_ptr<arrow::RecordBatch> conform(const arrow::RecordBatch& batch,
                                            const SchemaPtr& schema, Strings strings) {
  arrow::ArrayVector columns;
  columns.reserve(schema->fields().size());
  for (const FieldPtr& field : schema->fields()) {
    const int source = batch.schema()->GetFieldIndex(field->name());
    if (source < 0 && !batch.schema()->GetAllFieldIndices(field->name()).empty()) {
      fail(ErrorKind::kBadData, "there are two columns named '{}'", field->name());
    }
    columns.push_back(
        source < 0 ? nulls(field->type(), batch.num_rows())
                   : convert(batch.column(source), batch.schema()->field(source), field, strings));
  }
  return arrow::RecordBatch::Make(schema, batch.num_rows(), std::move(columns));
}

}  // namespace feedmill
