#pragma once

#include <cstdint>
#include <set>
#include <span>
#include <string>

#include "table/features.h"

// Chunks of CSV and JSON get their types one by one. These are the rules for all of them together,
// which are stricter than unify_fields(): values that one type cannot hold exactly stay as text.

namespace feedmill {

/// What the types of a chunk do not tell about its values. Kept in the metadata of its schema.
class TypeNotes {
 public:
  enum Fact : char {
    kNegative = '-',  ///< An integer is below zero.
    kLong = 'l',      ///< An integer is too long for a float64.
    kNoValue = '0',   ///< All values are missing, so the type is only a default.
    kWord = 'w',      ///< A missing value is spelled with letters.
  };

  TypeNotes() = default;
  /// The notes of all of these.
  explicit TypeNotes(std::span<const SchemaPtr> schemas);

  /// A field's path is its parent's, which is empty for a column, then a slash and its name.
  void add(Fact fact, const std::string& path) { notes_.insert(static_cast<char>(fact) + path); }
  bool has(Fact fact, const std::string& path) const {
    return notes_.contains(static_cast<char>(fact) + path);
  }
  SchemaPtr attach_to(arrow::FieldVector fields) const;

 private:
  std::set<std::string> notes_;
};

/// Whether a float64 holds every integer up to this size.
constexpr bool fits_float(uint64_t magnitude) { return magnitude <= uint64_t{1} << 53; }
constexpr uint64_t magnitude_of(int64_t value) {
  return value < 0 ? -static_cast<uint64_t>(value) : static_cast<uint64_t>(value);
}

/// Objects that together have more keys are taken for maps, which no struct suits.
constexpr size_t kMaxJoinedKeys = 1000;

struct GuessRules {
  /// Makes the field for values of several kinds.
  FieldPtr (*mixed_field)(const std::string& name);
  /// Whether objects with different keys make a struct of all, rather than a mixed field.
  bool joins_keys = false;
};

/// The columns of all schemas, in order of first appearance, with types that hold all values.
arrow::FieldVector widen_guesses(std::span<const SchemaPtr> schemas, const GuessRules& rules);

}  // namespace feedmill
