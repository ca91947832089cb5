#include "ops/labels.h"

#include <arrow/array/builder_primitive.h>
#include <arrow/array/concatenate.h>
#include <arrow/array/util.h>

#include "base/arrow_status.h"
#include "base/fail.h"

namespace feedmill {
namespace {

template <class LabelAt>
std::shared_ptr<arrow::Array> make_labels(int64_t count, const LabelAt& label_at) {
  arrow::Int64Builder builder;
  check(builder.Reserve(count));
  for (int64_t index = 0; index < count; ++index) {
    if (const Label label = label_at(index)) {
      builder.UnsafeAppend(*label);
    } else {
      builder.UnsafeAppendNull();
    }
  }
  return check(builder.Finish());
}

std::shared_ptr<arrow::ArrayData> relabel_data(const arrow::ArrayData& data,
                                               const std::shared_ptr<arrow::DataType>& type,
                                               const std::vector<Relabeling>& classes) {
  if (!data.child_data.empty()) {
    auto lists = data.Copy();
    lists->type = type;
    lists->child_data[0] = relabel_data(*data.child_data[0], type->field(0)->type(), classes);
    return lists;
  }
  const auto label_at = [&](int64_t index) -> Label {
    if (data.IsNull(index)) return std::nullopt;
    const int64_t label = data.GetValues<int64_t>(1)[index];
    if (label == -1) return label;
    if (label < 0 || label >= std::ssize(classes)) {
      fail(ErrorKind::kBadData, "label {} is not one of the {} classes", label, classes.size());
    }
    if (!classes[label].label) {
      fail(ErrorKind::kKey, "the mapping has no label for class '{}'", classes[label].name);
    }
    return classes[label].label;
  };
  return make_labels(data.length, label_at)->data();
}

}  // namespace

LabelEncoder::LabelEncoder(const Table& values, const std::vector<Label>& labels) {
  if (values.num_rows() != std::ssize(labels)) {
    fail(ErrorKind::kInvalidArgument, "there are {} labels for {} values", labels.size(),
         values.num_rows());
  }
  std::vector<Digest> keys(labels.size());
  row_keys(values, 0, keys);
  for (size_t row = 0; row < keys.size(); ++row) labels_.emplace(keys[row], labels[row]);
}

std::shared_ptr<arrow::Array> LabelEncoder::encode(const arrow::Array& values) const {
  std::vector<Digest> keys(values.length());
  value_keys(*values.data(), 0, keys);
  return make_labels(values.length(), [&](int64_t index) { return labels_.at(keys[index]); });
}

std::shared_ptr<arrow::Array> relabel(const std::shared_ptr<arrow::Array>& labels,
                                      const std::shared_ptr<arrow::DataType>& type,
                                      const std::vector<Relabeling>& classes) {
  // A slice of lists still holds the items of other rows; a copy does not.
  const auto own = labels->num_fields() == 0 ? labels : check(arrow::Concatenate({labels}));
  return arrow::MakeArray(relabel_data(*own->data(), type, classes));
}

}  // namespace feedmill
