#pragma once

#include <arrow/array/data.h>
#include <arrow/type.h>
#include <arrow/type_traits.h>
#include <arrow/util/binary_view_util.h>
#include <arrow/util/bit_util.h>

#include <algorithm>
#include <string_view>
#include <type_traits>

#include "table/column.h"

// Single values straight from an array's buffers. The array's own offset is added to each index.

namespace feedmill {

/// For the types that have a validity bitmap: not null, union or run-end encoded.
inline bool is_null_at(const arrow::ArrayData& data, int64_t index) {
  const arrow::Buffer* validity = data.buffers[0].get();
  return validity != nullptr && !arrow::bit_util::GetBit(validity->data(), data.offset + index);
}

template <class T>
T value_at(const arrow::ArrayData& data, int64_t index) {
  if constexpr (std::is_same_v<T, bool>) {
    return arrow::bit_util::GetBit(data.buffers[1]->data(), data.offset + index);
  } else {
    return data.buffers[1]->data_as<T>()[data.offset + index];
  }
}

/// The bytes of a value of any string, binary or decimal type.
inline std::string_view bytes_at(const arrow::ArrayData& data, int64_t index) {
  const auto between = [&](int64_t first, int64_t end) {
    if (first == end) return std::string_view("");  // The array may have no buffer for bytes.
    return std::string_view(data.buffers[2]->data_as<char>() + first, end - first);
  };
  const arrow::Type::type id = data.type->id();
  if (arrow::is_binary_like(id)) {
    return between(value_at<int32_t>(data, index), value_at<int32_t>(data, index + 1));
  }
  if (arrow::is_large_binary_like(id)) {
    return between(value_at<int64_t>(data, index), value_at<int64_t>(data, index + 1));
  }
  const int64_t position = data.offset + index;
  if (arrow::is_binary_view_like(id)) {
    const auto* views = data.buffers[1]->data_as<arrow::BinaryViewType::c_type>();
    return arrow::util::FromBinaryView(views[position], data.buffers.data() + 2);
  }
  const size_t width = data.type->byte_width();
  return {width == 0 ? "" : data.buffers[1]->data_as<char>() + position * width, width};
}

/// The items of a value of any list or map type.
inline Run items_at(const arrow::ArrayData& data, int64_t index) {
  const arrow::ArrayData* items = data.child_data[0].get();
  const auto between = [&](int64_t first, int64_t end) { return Run{items, first, end - first}; };
  switch (data.type->id()) {
    case arrow::Type::LARGE_LIST:
      return between(value_at<int64_t>(data, index), value_at<int64_t>(data, index + 1));
    case arrow::Type::FIXED_SIZE_LIST: {
      const int64_t size = static_cast<const arrow::FixedSizeListType&>(*data.type).list_size();
      return {items, (data.offset + index) * size, size};
    }
    case arrow::Type::LIST_VIEW:
      return {items, value_at<int32_t>(data, index), data.GetValues<int32_t>(2)[index]};
    case arrow::Type::LARGE_LIST_VIEW:
      return {items, value_at<int64_t>(data, index), data.GetValues<int64_t>(2)[index]};
    default:
      return between(value_at<int32_t>(data, index), value_at<int32_t>(data, index + 1));
  }
}

// To read scattered rows, call prefetch_slot() for several, then prefetch_content() for the same
// ones, and only then read them: their waits for memory overlap.

/// Asks for the first value of a run, or for its offsets.
inline void prefetch_slot(const Run& run) {
  const arrow::Type::type id = run.data->type->id();
  const int bits = std::max(arrow::bit_width(id), arrow::offset_bit_width(id));
  if (bits == 0 || run.data->buffers[1] == nullptr) return;
  __builtin_prefetch(run.data->buffers[1]->data() + (run.data->offset + run.first) * bits / 8);
}

/// Asks for the start of what the offsets of a run's first value point to.
inline void prefetch_content(const Run& run) {
  constexpr size_t kLine = 64;
  const arrow::Type::type id = run.data->type->id();
  if (arrow::is_base_binary_like(id)) {
    const std::string_view bytes = bytes_at(*run.data, run.first);
    for (const size_t skip : {size_t{0}, kLine, 2 * kLine}) {
      __builtin_prefetch(bytes.data() + std::min(skip, bytes.size()));
    }
  } else if (arrow::is_list_like(id)) {
    prefetch_slot(items_at(*run.data, run.first));
  }
}

}  // namespace feedmill
