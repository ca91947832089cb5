#include "ops/alignment.h"

#include <arrow/type.h>

#include <algorithm>

#include "base/fail.h"

namespace feedmill {
namespace {

using arrow::Type;

bool is_plain_list(const arrow::Field& field) {
  const Type::type id = field.type()->id();
  return (id == Type::LIST || id == Type::LARGE_LIST) && feature_kind(field).empty();
}

bool is_plain_struct(const arrow::Field& field) {
  return field.type()->id() == Type::STRUCT && feature_kind(field).empty();
}

/// Adds `others` to `fields` by name. Returns the first that disagrees with its namesake, if any.
FieldPtr merge_into(arrow::FieldVector& fields, const arrow::FieldVector& others) {
  for (FieldPtr& field : fields) {
    if (std::ranges::find(others, field->name(), &arrow::Field::name) == others.end()) {
      field = field->WithNullable(true);
    }
  }
  for (const FieldPtr& other : others) {
    const auto namesake = std::ranges::find(fields, other->name(), &arrow::Field::name);
    if (namesake == fields.end()) {
      fields.push_back(other->WithNullable(true));
    } else if (FieldPtr aligned = align_fields(*namesake, other)) {
      *namesake = std::move(aligned);
    } else {
      return other;
    }
  }
  return nullptr;
}

}  // namespace

FieldPtr align_fields(const FieldPtr& first, const FieldPtr& second) {
  if (first->Equals(second, /*check_metadata=*/true)) return first;
  FieldPtr nullable = first->WithNullable(true);
  if (second->type()->id() == Type::NA) return nullable;
  if (first->type()->id() == Type::NA) return second->WithName(first->name())->WithNullable(true);
  if (is_plain_struct(*first) && is_plain_struct(*second)) {
    arrow::FieldVector fields = first->type()->fields();
    if (merge_into(fields, second->type()->fields())) return nullptr;
    return nullable->WithType(arrow::struct_(fields));
  }
  if (is_plain_list(*first) && is_plain_list(*second)) {
    const FieldPtr item = align_fields(first->type()->field(0), second->type()->field(0));
    if (!item) return nullptr;
    const bool small = first->type()->id() == Type::LIST && second->type()->id() == Type::LIST;
    return nullable->WithType(small ? arrow::list(item) : arrow::large_list(item));
  }
  return feature_json(*first) == feature_json(*second) ? nullable : nullptr;
}

SchemaPtr align_schemas(const SchemaPtr& first, const SchemaPtr& second) {
  arrow::FieldVector fields = first->fields();
  if (const FieldPtr other = merge_into(fields, second->fields())) {
    fail(ErrorKind::kInvalidArgument,
         "the features of column '{}' can't be aligned: {} and {}. Cast one dataset first",
         other->name(), feature_json(*first->GetFieldByName(other->name())), feature_json(*other));
  }
  return arrow::schema(std::move(fields));
}

}  // namespace feedmill
