#pragma once

#include <span>

#include "base/hash.h"
#include "table/table.h"

// 128 bits that stand for a value of any type: the value itself if it is short, else its hash.
// Values of one type have equal keys if they are equal. Nulls are equal to each other, as are NaNs,
// and the two zeros of a float differ.

namespace feedmill {

/// The keys of the values from `first`, as many as fit.
void value_keys(const arrow::ArrayData& data, int64_t first, std::span<Digest> keys);

/// The keys of the rows from `first`, over all columns, as many as fit.
void row_keys(const Table& table, int64_t first, std::span<Digest> keys);

/// A hash of a key, for tables. Its high bits are the best.
struct KeyHash {
  uint64_t operator()(const Digest& key) const {
    constexpr uint64_t kOdd = 0x9E3779B97F4A7C15;
    const uint64_t mixed = (key.low ^ (key.high * kOdd)) * kOdd;
    return (mixed ^ (mixed >> 32)) * kOdd;
  }
};

}  // namespace feedmill
