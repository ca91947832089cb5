#include "ops/returned_types.h"

#include <arrow/array/array_base.h>
#include <arrow/type.h>
#include <arrow/type_traits.h>

#include "feedmill/error.h"
#include "table/conversion.h"

namespace feedmill {
namespace {

using arrow::Type;

// Whether values of the inferred field could have been read from the original one.
bool could_come_from(const arrow::Field& inferred, const arrow::Field& original) {
  const arrow::DataType& type = *inferred.type();
  const arrow::DataType& source = *original.type();
  if (type.id() == Type::NA || feature_kind(original) == "Json") return true;
  if (!feature_kind(inferred).empty()) return false;
  if (source.id() == Type::DICTIONARY) {
    return could_come_from(inferred,
                           {"", static_cast<const arrow::DictionaryType&>(source).value_type()});
  }
  switch (type.id()) {
    case Type::INT64:
      return arrow::is_integer(source.id());
    case Type::DOUBLE:
      return arrow::is_floating(source.id());
    case Type::STRING:
    case Type::LARGE_STRING:
      return arrow::is_string(source.id()) || source.id() == Type::STRING_VIEW;
    case Type::BINARY:
      return arrow::is_binary(source.id()) || source.id() == Type::FIXED_SIZE_BINARY;
    case Type::LIST:
    case Type::LARGE_LIST:
      return arrow::is_list(source.id()) && could_come_from(*type.field(0), *source.field(0));
    case Type::STRUCT:
      return source.id() == Type::STRUCT && type.num_fields() == source.num_fields() &&
             std::ranges::all_of(type.fields(), [&](const FieldPtr& member) {
               const FieldPtr match =
                   static_cast<const arrow::StructType&>(source).GetFieldByName(member->name());
               return match && could_come_from(*member, *match);
             });
    default:
      return type.id() == source.id();
  }
}

bool holds_floats(const arrow::DataType& type) {
  return arrow::is_floating(type.id()) ||
         std::ranges::any_of(type.fields(),
                             [](const FieldPtr& child) { return holds_floats(*child->type()); });
}

}  // namespace

TypedValues settle_type(TypedValues returned, const FieldPtr& original) {
  if (original->Equals(returned.field, /*check_metadata=*/true) ||
      !could_come_from(*returned.field, *original))
    return returned;
  try {
    std::shared_ptr<arrow::Array> converted = convert(returned.values, returned.field, original);
    // A cast refuses to change any value but a float.
    const bool may_have_rounded = holds_floats(*returned.field->type()) &&
                                  !original->type()->Equals(returned.field->type()) &&
                                  feature_kind(*original) != "Json";
    if (may_have_rounded &&
        !convert(converted, original, returned.field)
             ->Equals(returned.values, arrow::EqualOptions().nans_equal(true))) {
      return returned;
    }
    return {original, std::move(converted)};
  } catch (const Error&) {
    return returned;
  }
}

}  // namespace feedmill
