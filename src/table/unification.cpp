// The part of conversion.h that finds one type for the values of several.

#include <arrow/array/array_nested.h>
#include <arrow/record_batch.h>
#include <arrow/type.h>

#include <unordered_map>

#include "base/arrow_status.h"
#include "base/fail.h"
#include "table/arrays.h"
#include "table/conversion.h"
#include "table/feature_details.h"
#include "table/numbers.h"

namespace feedmill {
namespace {

using arrow::DataType;
using arrow::Type;

FieldPtr unify(const FieldPtr& first, const FieldPtr& second);

bool fits_json(const DataType& type) {
  const TypeId id = type.id();
  if (id == Type::DICTIONARY) return fits_json(*unwrap(type));
  if (id == Type::STRUCT || arrow::is_list(id)) {
    return std::ranges::all_of(type.fields(),
                               [](auto& field) { return fits_json(*field->type()); });
  }
  return id == Type::NA || id == Type::BOOL || arrow::is_numeric(id) || is_text(id);
}

template <class Typed>
arrow::TimeUnit::type finer_unit(const DataType& first, const DataType& second) {
  return std::max(static_cast<const Typed&>(first).unit(),
                  static_cast<const Typed&>(second).unit());
}

TypePtr unify_decimals(const DataType& first, const DataType& second) {
  int whole_digits = 0;
  int scale = 0;
  for (const DataType* type : {&first, &second}) {
    if (arrow::is_integer(type->id())) {
      whole_digits = std::max(whole_digits, type->id() == Type::UINT64 ? 20 : 19);
      continue;
    }
    if (!arrow::is_decimal(type->id())) return nullptr;
    const auto& decimal = static_cast<const arrow::DecimalType&>(*type);
    whole_digits = std::max(whole_digits, decimal.precision() - decimal.scale());
    scale = std::max(scale, decimal.scale());
  }
  const int precision = whole_digits + scale;
  const TypeId id =
      precision <= arrow::Decimal128Type::kMaxPrecision ? Type::DECIMAL128 : Type::DECIMAL256;
  return arrow::DecimalType::Make(id, precision, scale).ValueOr(nullptr);
}

TypePtr unify_timestamp(const TypePtr& timestamp, const DataType& other) {
  const std::string& zone = static_cast<const arrow::TimestampType&>(*timestamp).timezone();
  if (other.id() == Type::DATE32 && zone.empty()) return timestamp;
  if (other.id() != Type::TIMESTAMP ||
      zone.empty() != static_cast<const arrow::TimestampType&>(other).timezone().empty()) {
    return nullptr;
  }
  return arrow::timestamp(finer_unit<arrow::TimestampType>(*timestamp, other), zone);
}

arrow::FieldVector unify_members(arrow::FieldVector members, const arrow::FieldVector& others,
                                 FieldPtr (*unify_pair)(const FieldPtr&, const FieldPtr&)) {
  std::unordered_map<std::string, size_t> positions;
  for (size_t index = 0; index < members.size(); ++index) positions[members[index]->name()] = index;
  for (const FieldPtr& other : others) {
    if (const auto found = positions.find(other->name()); found != positions.end()) {
      members[found->second] = unify_pair(members[found->second], other);
    } else {
      members.push_back(other);
    }
  }
  return members;
}

/// Lists like `type` with another item.
TypePtr with_item(const DataType& type, const FieldPtr& item) {
  if (type.id() == Type::FIXED_SIZE_LIST) {
    return arrow::fixed_size_list(item,
                                  static_cast<const arrow::FixedSizeListType&>(type).list_size());
  }
  if (type.id() == Type::MAP) return check(arrow::MapType::Make(item->WithNullable(false)));
  return type.id() == Type::LARGE_LIST ? arrow::large_list(item) : arrow::list(item);
}

TypePtr unify_lists(const DataType& first, const DataType& second) {
  const FieldPtr item = unify(first.field(0), second.field(0));
  if (first.id() == Type::MAP && second.id() == Type::MAP) {
    const arrow::FieldVector& pair = item->type()->fields();
    return std::make_shared<arrow::MapType>(pair.at(0)->WithNullable(false), pair.at(1));
  }
  if (first.id() == Type::MAP || second.id() == Type::MAP) return nullptr;
  if (TypePtr lists = with_item(first, item); lists->Equals(*with_item(second, item))) return lists;
  const bool is_large = first.id() == Type::LARGE_LIST || second.id() == Type::LARGE_LIST;
  return is_large ? arrow::large_list(item) : arrow::list(item);
}

FieldPtr unify(const FieldPtr& first, const FieldPtr& second) {
  if (second->type()->id() == Type::NA || same_feature(*first, *second)) return first;
  if (first->type()->id() == Type::NA) return second->WithName(first->name());
  const std::string one = feature_kind(*first);
  const std::string other = feature_kind(*second);
  if (one == "ClassLabel" && other == one) {
    fail(ErrorKind::kType, "labels with different class names cannot be mixed");
  }
  if (one != "Json" && other != "Json") {
    if (const TypePtr type = unify_types(first->type(), second->type())) {
      return arrow::field(first->name(), type);
    }
  }
  if (!fits_json(*first->type()) || !fits_json(*second->type())) {
    fail(ErrorKind::kType, "values of types {} and {} cannot be mixed",
         one == "Json" ? one : first->type()->ToString(),
         other == "Json" ? other : second->type()->ToString());
  }
  return json_field(first->name());
}

}  // namespace

TypePtr unify_types(const TypePtr& first, const TypePtr& second) {
  if (first->Equals(*second, /*check_metadata=*/true)) return first;
  if (const TypePtr inner = unwrap(*first)) return unify_types(inner, second);
  if (const TypePtr inner = unwrap(*second)) return unify_types(first, inner);
  const TypeId one = first->id();
  const TypeId other = second->id();
  const auto both = [&](bool (*is)(TypeId)) { return is(one) && is(other); };
  const auto either = [&](TypeId id) { return one == id || other == id; };
  if (both(arrow::is_numeric)) return number_type(unify_numbers(one, other));
  if (both(is_text)) return either(Type::LARGE_STRING) ? arrow::large_utf8() : arrow::utf8();
  if (both(is_bytes)) return either(Type::LARGE_BINARY) ? arrow::large_binary() : arrow::binary();
  if (both(is_any_list)) return unify_lists(*first, *second);
  if (one == Type::STRUCT && other == one) {
    return arrow::struct_(unify_members(first->fields(), second->fields(), unify));
  }
  if (arrow::is_decimal(one) || arrow::is_decimal(other)) return unify_decimals(*first, *second);
  if (one == Type::TIMESTAMP) return unify_timestamp(first, *second);
  if (other == Type::TIMESTAMP) return unify_timestamp(second, *first);
  if (both(arrow::is_date)) return arrow::date64();
  if (both(arrow::is_time)) {
    const arrow::TimeUnit::type unit = finer_unit<arrow::TimeType>(*first, *second);
    return either(Type::TIME64) ? arrow::time64(unit) : arrow::time32(unit);
  }
  if (one == Type::DURATION && other == one) {
    return arrow::duration(finer_unit<arrow::DurationType>(*first, *second));
  }
  return nullptr;
}

FieldPtr unify_fields(const FieldPtr& first, const FieldPtr& second) {
  try {
    return unify(first, second);
  } catch (const Error& error) {
    fail(error.kind(), "column '{}': {}", first->name(), error.what());
  }
}

SchemaPtr unify_schemas(const SchemaPtr& first, const SchemaPtr& second) {
  if (first == second || first->Equals(*second, /*check_metadata=*/true)) return first;
  return arrow::schema(unify_members(first->fields(), second->fields(), unify_fields));
}

FieldPtr make_room(const FieldPtr& unified, const ArrayPtr& values) {
  const DataType& type = *unified->type();
  const TypeId from = values->type_id();
  if (values->type()->Equals(type)) return unified;
  if (arrow::is_integer(from) && (arrow::is_floating(type.id()) || type.id() == Type::UINT64)) {
    const bool fits = find_misfit(*values, type.id()) == values->length();
    return fits ? unified : json_field(unified->name());
  }
  if (is_any_list(from) && is_any_list(type.id())) {
    const FieldPtr item = make_room(type.field(0), flatten_lists(*values).items);
    return item == type.field(0) ? unified : arrow::field(unified->name(), with_item(type, item));
  }
  if (from != Type::STRUCT || type.id() != Type::STRUCT) return unified;
  arrow::FieldVector members = type.fields();
  for (FieldPtr& member : members) {
    const ArrayPtr child = static_cast<arrow::StructArray&>(*values).GetFieldByName(member->name());
    if (child) member = make_room(member, child);
  }
  return members == type.fields() ? unified
                                  : arrow::field(unified->name(), arrow::struct_(members));
}

SchemaPtr unify_batches(const arrow::RecordBatchVector& batches) {
  SchemaPtr schema = batches.empty() ? arrow::schema({}) : batches.front()->schema();
  for (const auto& batch : batches) schema = unify_schemas(schema, batch->schema());
  arrow::FieldVector fields = schema->fields();
  for (const auto& batch : batches) {
    for (FieldPtr& field : fields) {
      const ArrayPtr values = batch->GetColumnByName(field->name());
      if (values) field = make_room(field, values);
    }
  }
  return fields == schema->fields() ? schema : arrow::schema(std::move(fields));
}

}  // namespace feedmill
