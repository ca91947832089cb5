#include "table/arrays.h"

#include <arrow/array/array_dict.h>
#include <arrow/array/array_nested.h>
#include <arrow/array/builder_primitive.h>
#include <arrow/array/util.h>
#include <arrow/compute/api_vector.h>
#include <arrow/compute/cast.h>
#include <arrow/extension_type.h>
#include <arrow/util/bitmap_ops.h>

#include "base/arrow_compute.h"
#include "base/fail.h"
#include "table/numbers.h"

namespace feedmill {
namespace {

using arrow::Type;
using BufferPtr = std::shared_ptr<arrow::Buffer>;

template <class Lists>
FlatLists flatten_as(const arrow::Array& array) {
  const auto& lists = static_cast<const Lists&>(array);
  FlatLists flat{check(lists.Flatten()), std::vector<int64_t>(lists.length() + 1)};
  for (int64_t row = 0; row < lists.length(); ++row) {
    flat.starts[row + 1] = flat.starts[row] + (lists.IsValid(row) ? lists.value_length(row) : 0);
  }
  return flat;
}

/// Offsets of another width that start from zero.
template <class To, class From>
BufferPtr rebase_offsets(const From* offsets, int64_t rows) {
  if (!std::in_range<To>(offsets[rows] - offsets[0])) {
    fail(ErrorKind::kBadData, "a value is too large for this type; use its large variant");
  }
  BufferPtr buffer = check(arrow::AllocateBuffer((rows + 1) * static_cast<int64_t>(sizeof(To))));
  std::transform(offsets, offsets + rows + 1, buffer->mutable_data_as<To>(),
                 [first = offsets[0]](From offset) { return static_cast<To>(offset - first); });
  return buffer;
}

/// Arrow's own cast keeps the bytes before a slice, and so fails on any slice past 2 GiB.
template <class To, class From>
ArrayPtr change_offsets(const arrow::Array& values, const TypePtr& type) {
  const int64_t rows = values.length();
  const From* offsets = values.data()->GetValues<From>(1);
  const BufferPtr& all = values.data()->buffers[2];
  const BufferPtr bytes =
      all ? arrow::SliceBuffer(all, offsets[0], offsets[rows] - offsets[0]) : nullptr;
  return arrow::MakeArray(arrow::ArrayData::Make(
      type, rows, {validity_of(values), rebase_offsets<To>(offsets, rows), bytes},
      values.null_count()));
}

/// The items of fixed-size lists, where a null list takes room too.
ArrayPtr pad_items(const FlatLists& lists, const arrow::Array& like, int64_t size) {
  for (int64_t row = 0; row < like.length(); ++row) {
    const int64_t found = lists.starts[row + 1] - lists.starts[row];
    if (found != size && like.IsValid(row)) {
      fail(ErrorKind::kType, "a list has {} items, but its feature has length {}", found, size);
    }
  }
  if (like.null_count() == 0) return lists.items;
  arrow::Int64Builder positions;
  for (int64_t row = 0; row < like.length(); ++row) {
    if (like.IsNull(row)) check(positions.AppendNulls(size));
    for (int64_t item = lists.starts[row]; item < lists.starts[row + 1]; ++item) {
      check(positions.Append(item));
    }
  }
  return check(arrow::compute::Take(*lists.items, *check(positions.Finish()),
                                    arrow::compute::TakeOptions(), compute_context()));
}

template <class Offset>
void add_offsets(const FlatLists& lists, bool with_sizes, arrow::BufferVector& buffers) {
  const int64_t rows = std::ssize(lists.starts) - 1;
  buffers.push_back(rebase_offsets<Offset>(lists.starts.data(), rows));
  if (!with_sizes) return;
  std::vector<Offset> sizes(rows);
  for (int64_t row = 0; row < rows; ++row) sizes[row] = lists.starts[row + 1] - lists.starts[row];
  buffers.push_back(arrow::Buffer::FromVector(std::move(sizes)));
}

Number number_at(const arrow::Array& numbers, int64_t index) {
  const int64_t offset = (numbers.offset() + index) * numbers.type()->byte_width();
  return load_number(numbers.type_id(), numbers.data()->buffers[1]->data() + offset);
}

}  // namespace

ArrayPtr unwrap(const ArrayPtr& values) {
  switch (values->type_id()) {
    case Type::EXTENSION:
      return static_cast<const arrow::ExtensionArray&>(*values).storage();
    case Type::RUN_END_ENCODED:
      return check(arrow::compute::RunEndDecode(values, compute_context())).make_array();
    case Type::DICTIONARY: {
      const auto& coded = static_cast<const arrow::DictionaryArray&>(*values);
      const TypePtr& type = coded.dictionary()->type();
      const bool is_view = arrow::is_binary_view_like(type->id());  // Which Take() may lack.
      const ArrayPtr words =
          is_view ? cast_values(coded.dictionary(), arrow::large_binary()) : coded.dictionary();
      const ArrayPtr plain = check(arrow::compute::Take(
          *words, *coded.indices(), arrow::compute::TakeOptions(), compute_context()));
      return is_view ? cast_values(plain, type) : plain;
    }
    default:
      return nullptr;
  }
}

TypePtr unwrap(const arrow::DataType& type) {
  switch (type.id()) {
    case Type::EXTENSION:
      return static_cast<const arrow::ExtensionType&>(type).storage_type();
    case Type::RUN_END_ENCODED:
      return static_cast<const arrow::RunEndEncodedType&>(type).value_type();
    case Type::DICTIONARY:
      return static_cast<const arrow::DictionaryType&>(type).value_type();
    default:
      return nullptr;
  }
}

std::shared_ptr<arrow::ArrayData> with_type(const arrow::ArrayData& data, const TypePtr& type) {
  std::shared_ptr<arrow::ArrayData> copy = data.Copy();
  if (copy->type == type) return copy;
  copy->type = type;
  const TypePtr storage = type->id() == Type::EXTENSION ? unwrap(*type) : type;
  for (int child = 0; child < storage->num_fields(); ++child) {
    copy->child_data[child] = with_type(*data.child_data.at(child), storage->field(child)->type());
  }
  if (data.dictionary) copy->dictionary = with_type(*data.dictionary, unwrap(*storage));
  return copy;
}

BufferPtr validity_of(const arrow::Array& values) {
  if (values.null_count() == 0) return nullptr;
  if (values.offset() % 8 == 0)
    return arrow::SliceBuffer(values.null_bitmap(), values.offset() / 8);
  return check(arrow::internal::CopyBitmap(arrow::default_memory_pool(), values.null_bitmap_data(),
                                           values.offset(), values.length()));
}

FlatLists flatten_lists(const arrow::Array& lists) {
  switch (lists.type_id()) {
    case Type::LARGE_LIST:
      return flatten_as<arrow::LargeListArray>(lists);
    case Type::FIXED_SIZE_LIST:
      return flatten_as<arrow::FixedSizeListArray>(lists);
    case Type::LIST_VIEW:
      return flatten_as<arrow::ListViewArray>(lists);
    case Type::LARGE_LIST_VIEW:
      return flatten_as<arrow::LargeListViewArray>(lists);
    default:
      return flatten_as<arrow::ListArray>(lists);
  }
}

ArrayPtr make_lists(const TypePtr& type, const FlatLists& lists, const arrow::Array& like) {
  const Type::type id = type->id();
  arrow::BufferVector buffers{validity_of(like)};
  ArrayPtr items = lists.items;
  if (id == Type::MAP &&
      items->null_count() + static_cast<arrow::StructArray&>(*items).field(0)->null_count() > 0) {
    fail(ErrorKind::kBadData, "the key of a map cannot be null");
  }
  if (id == Type::FIXED_SIZE_LIST) {
    items = pad_items(lists, like, static_cast<const arrow::FixedSizeListType&>(*type).list_size());
  } else if (id == Type::LARGE_LIST || id == Type::LARGE_LIST_VIEW) {
    add_offsets<int64_t>(lists, arrow::is_list_view(id), buffers);
  } else {
    add_offsets<int32_t>(lists, arrow::is_list_view(id), buffers);
  }
  return arrow::MakeArray(arrow::ArrayData::Make(
      type, like.length(), std::move(buffers), {with_type(*items->data(), type->field(0)->type())},
      like.null_count()));
}

ArrayPtr cast_values(const ArrayPtr& values, const TypePtr& type) {
  using arrow::compute::CastOptions;
  if (values->type()->Equals(*type)) return values;
  if (values->length() == 0) return check(arrow::MakeEmptyArray(type));
  const Type::type from = values->type_id();
  const Type::type to = type->id();
  if (arrow::is_string(from) || !arrow::is_string(to)) {  // The bytes need no check.
    if (arrow::is_binary_like(from) && arrow::is_large_binary_like(to)) {
      return change_offsets<int64_t, int32_t>(*values, type);
    }
    if (arrow::is_large_binary_like(from) && arrow::is_binary_like(to)) {
      return change_offsets<int32_t, int64_t>(*values, type);
    }
  }
  const auto cast = [](const ArrayPtr& input, const TypePtr& target, bool safe = true) {
    return arrow::compute::Cast(*input, target, CastOptions(safe), compute_context());
  };
  // Arrow judges these by the range of the type or of the values, not by the values themselves.
  if (arrow::is_integer(from) && arrow::is_decimal(to)) {
    return check(cast(check(cast(values, arrow::decimal128(20, 0))), type));
  }
  if (arrow::is_integer(from) && arrow::is_floating(to)) {
    if (auto result = cast(values, type); result.ok() && to != Type::HALF_FLOAT) return *result;
    if (const int64_t misfit = find_misfit(*values, to); misfit < values->length()) {
      fail(ErrorKind::kBadData, "a float{} cannot hold the integer {:.0f} exactly",
           arrow::bit_width(to), number_at(*values, misfit));
    }
    return check(cast(check(cast(values, arrow::float64(), false)), type));
  }
  return check(cast(values, type));
}

int64_t find_misfit(const arrow::Array& integers, Type::type type) {
  int64_t index = 0;
  for (int64_t stored = 0; index < integers.length(); ++index) {
    if (integers.IsValid(index) && !store_number(type, number_at(integers, index), &stored)) break;
  }
  return index;
}

}  // namespace feedmill
