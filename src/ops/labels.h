#pragma once

#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "ops/row_keys.h"
#include "table/features.h"

// Making and renumbering class labels.

namespace feedmill {

using Label = std::optional<int64_t>;

/// Gives each value of a column its label.
class LabelEncoder {
 public:
  /// `values` has one column, with a row for each label.
  LabelEncoder(const Table& values, const std::vector<Label>& labels);

  /// Each value must be among those that were given.
  std::shared_ptr<arrow::Array> encode(const arrow::Array& values) const;

 private:
  std::unordered_map<Digest, Label, KeyHash> labels_;
};

/// What becomes of one class.
struct Relabeling {
  std::string name;
  Label label;  ///< With none, a value of this class fails with kKey.
};

/// Class labels, or lists of them at any depth, as `type`, with `classes[label]` applied to each.
/// -1, which stands for no label, stays.
std::shared_ptr<arrow::Array> relabel(const std::shared_ptr<arrow::Array>& labels,
                                      const std::shared_ptr<arrow::DataType>& type,
                                      const std::vector<Relabeling>& classes);

}  // namespace feedmill
