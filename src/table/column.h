#pragma once

#include <arrow/type_fwd.h>

#include <cstdint>
#include <memory>
#include <span>

namespace feedmill {

/// Immutable values of one type. Safe to read from many threads.
class Column {
 public:
  virtual ~Column() = default;

  virtual std::shared_ptr<arrow::DataType> type() const = 0;
  virtual int64_t size() const = 0;
  /// About how many bytes the values take as Arrow arrays.
  virtual int64_t byte_size() const = 0;

  /// The values of `rows`, each of which is from 0 and below size().
  virtual std::shared_ptr<arrow::Array> take(std::span<const int64_t> rows) const = 0;
};

}  // namespace feedmill
