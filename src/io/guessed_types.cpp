#include "io/guessed_types.h"

#include <arrow/type.h>
#include <arrow/type_traits.h>
#include <arrow/util/key_value_metadata.h>

#include <unordered_map>

namespace feedmill {
namespace {

using arrow::Type;

class Widener {
 public:
  Widener(std::span<const SchemaPtr> schemas, const GuessRules& rules)
      : notes_(schemas), rules_(rules) {}

  arrow::FieldVector join(arrow::FieldVector fields, const arrow::FieldVector& more,
                          const std::string& parent) const {
    std::unordered_map<std::string, size_t> positions;
    for (const FieldPtr& field : fields) positions.emplace(field->name(), positions.size());
    for (const FieldPtr& field : more) {
      if (const auto known = positions.find(field->name()); known != positions.end()) {
        fields[known->second] = widen(fields[known->second], field, parent + "/" + field->name());
      } else {
        fields.push_back(field);
      }
    }
    return fields;
  }

 private:
  FieldPtr widen(const FieldPtr& first, const FieldPtr& second, const std::string& path) const {
    if (second->type()->id() == Type::NA || first->Equals(second, true)) return first;
    if (first->type()->id() == Type::NA) return second;
    const auto type = common_type(*first->type(), *second->type(), path);
    return type ? first->WithType(type) : rules_.mixed_field(first->name());
  }

  // Of two different types. Null if there is none.
  std::shared_ptr<arrow::DataType> common_type(const arrow::DataType& first,
                                               const arrow::DataType& second,
                                               const std::string& path) const {
    if (arrow::is_numeric(first.id()) && arrow::is_numeric(second.id())) {
      if (first.id() == Type::DOUBLE || second.id() == Type::DOUBLE) {
        return notes_.has(TypeNotes::kLong, path) ? nullptr : arrow::float64();
      }
      return notes_.has(TypeNotes::kNegative, path) ? nullptr : arrow::uint64();
    }
    if (first.id() != second.id() || !arrow::is_nested(first.id())) return nullptr;
    const arrow::FieldVector fields = join(first.fields(), second.fields(), path);
    if (first.id() == Type::LIST) return arrow::list(fields.front());
    const bool are_alike = std::ssize(fields) == std::min(first.num_fields(), second.num_fields());
    const bool may_join = rules_.joins_keys && fields.size() <= kMaxJoinedKeys;
    return are_alike || may_join ? arrow::struct_(fields) : nullptr;
  }

  const TypeNotes notes_;
  const GuessRules& rules_;
};

}  // namespace

TypeNotes::TypeNotes(std::span<const SchemaPtr> schemas) {
  for (const SchemaPtr& schema : schemas) {
    if (const auto& metadata = schema->metadata()) {
      notes_.insert(metadata->keys().begin(), metadata->keys().end());
    }
  }
}

SchemaPtr TypeNotes::attach_to(arrow::FieldVector fields) const {
  return arrow::schema(std::move(fields),
                       arrow::key_value_metadata({notes_.begin(), notes_.end()},
                                                 std::vector<std::string>(notes_.size())));
}

arrow::FieldVector widen_guesses(std::span<const SchemaPtr> schemas, const GuessRules& rules) {
  const Widener widener(schemas, rules);
  arrow::FieldVector fields;
  for (const SchemaPtr& schema : schemas)
    fields = widener.join(std::move(fields), schema->fields(), "");
  return fields;
}

}  // namespace feedmill
