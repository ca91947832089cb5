#pragma once

#include <arrow/array/data.h>
#include <arrow/type.h>
#include <arrow/util/binary_view_util.h>

#include <string_view>

namespace feedmill {

/// The bytes of the string or binary value at `index`, in the layout with offsets of this type.
template <class Offset>
std::string_view offset_bytes(const arrow::ArrayData& data, int64_t index) {
  const Offset* offsets = data.GetValues<Offset>(1) + index;
  return {data.GetValues<char>(2, offsets[0]), static_cast<size_t>(offsets[1] - offsets[0])};
}

/// The bytes of the value at `index`, which is not null. `type` is the layout of `data`: strings,
/// binary values, or values of a fixed number of whole bytes.
inline std::string_view value_bytes(const arrow::ArrayData& data, const arrow::DataType& type,
                                    int64_t index) {
  switch (type.id()) {
    case arrow::Type::STRING:
    case arrow::Type::BINARY:
      return offset_bytes<int32_t>(data, index);
    case arrow::Type::LARGE_STRING:
    case arrow::Type::LARGE_BINARY:
      return offset_bytes<int64_t>(data, index);
    case arrow::Type::STRING_VIEW:
    case arrow::Type::BINARY_VIEW:
      return arrow::util::FromBinaryView(data.GetValues<arrow::BinaryViewType::c_type>(1)[index],
                                         data.buffers.data() + 2);
    default:
      const int64_t width = type.byte_width();
      return {data.GetValues<char>(1, (data.offset + index) * width), static_cast<size_t>(width)};
  }
}

/// The bytes of a value of at most eight, as a number.
inline uint64_t value_bits(std::string_view bytes) {
  uint64_t bits = 0;
  bytes.copy(reinterpret_cast<char*>(&bits), sizeof bits);
  return bits;
}

/// Whether these are the bits of a NaN, in a float of 2, 4 or 8 bytes.
inline bool is_nan(uint64_t bits, size_t width) {
  const uint64_t infinity = width == 2 ? 0x7C00 : width == 4 ? 0x7F800000 : 0x7FF0000000000000;
  return (bits & ((uint64_t{1} << (8 * width - 1)) - 1)) > infinity;
}

}  // namespace feedmill
