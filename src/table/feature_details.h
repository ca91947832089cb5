#pragma once

#include <string>
#include <unordered_map>
#include <vector>

#include "table/features.h"

// What the features with metadata say about their values.

namespace feedmill {

/// Whether two fields have one feature and one layout, whatever their own names.
bool same_feature(const arrow::Field& first, const arrow::Field& second);
/// The field for the same values with no dictionary, at any depth.
FieldPtr decoded_field(const FieldPtr& field);

/// Whether it is a feature_kind() such as "Image", which is stored as `bytes` and `path`.
bool is_media(std::string_view kind);
/// Whether it is one of "Array2D" to "Array5D".
bool is_array(std::string_view kind);
/// Of an ArrayND field. A first dimension that varies is -1.
std::vector<int64_t> array_shape(const arrow::Field& field);

/// The classes of a ClassLabel field.
class ClassNames {
 public:
  explicit ClassNames(const arrow::Field& field);

  int64_t size() const { return std::ssize(labels_); }
  /// The label of a name, with or without white space around it, or of a label in digits.
  int64_t label(std::string_view name) const;
  /// Fails if it is past the last class. A negative label means that there is none.
  void check(int64_t label) const;

 private:
  struct Hash : std::hash<std::string_view> {
    using is_transparent = void;
  };
  std::unordered_map<std::string, int64_t, Hash, std::equal_to<>> labels_;
};

}  // namespace feedmill
