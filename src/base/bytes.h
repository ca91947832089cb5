#pragma once

#include <bit>
#include <cstring>
#include <ranges>
#include <string_view>

namespace feedmill {

static_assert(std::endian::native == std::endian::little, "stored formats are little-endian");

/// Reads a T from memory of any alignment.
template <class T>
T load(const void* source) {
  T value;
  std::memcpy(&value, source, sizeof value);
  return value;
}

template <std::ranges::contiguous_range Range>
std::string_view bytes_of(const Range& values) {
  return {reinterpret_cast<const char*>(std::ranges::data(values)),
          std::ranges::size(values) * sizeof(std::ranges::range_value_t<Range>)};
}

constexpr size_t kKiB = size_t{1} << 10;
constexpr size_t kMiB = size_t{1} << 20;
constexpr size_t kGiB = size_t{1} << 30;

template <class T>
constexpr T divide_up(T value, T step) {
  return (value + step - 1) / step;
}

template <class T>
constexpr T round_up(T value, T step) {
  return divide_up(value, step) * step;
}

}  // namespace feedmill
