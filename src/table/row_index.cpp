#include "table/row_index.h"

#include <arrow/buffer.h>

#include "base/bytes.h"
#include "base/fail.h"
#include "base/key.h"

namespace feedmill {

RowIndex RowIndex::range(int64_t first, int64_t count, int64_t step) {
  RowIndex index;
  index.first_ = count > 0 ? first : 0;
  index.step_ = count > 1 ? step : 1;
  index.size_ = count;
  return index;
}

RowIndex RowIndex::list(std::vector<int64_t> rows) {
  return list(arrow::Buffer::FromVector(std::move(rows)));
}

RowIndex RowIndex::list(std::shared_ptr<arrow::Buffer> rows) {
  RowIndex index;
  index.size_ = rows->size() / int64_t{sizeof(int64_t)};
  if (index.size_ == 0) return index;
  index.rows_ = rows->data_as<int64_t>();
  index.buffer_ = std::move(rows);
  return index;
}

void RowIndex::check_within(int64_t rows) const {
  // The ends of a range stand for all of it.
  const int64_t stride = rows_ != nullptr ? 1 : std::max<int64_t>(size_ - 1, 1);
  for (int64_t position = 0; position < size_; position += stride) {
    if (const int64_t row = (*this)[position]; row < 0 || row >= rows) {
      fail(ErrorKind::kOutOfRange, "row {} is out of range for {} rows", row, rows);
    }
  }
}

RowIndex RowIndex::select(const RowIndex& positions) const {
  const int64_t count = positions.size();
  if (count == 0) return {};
  if (rows_ == nullptr && positions.rows_ == nullptr) {
    return range((*this)[positions.first_], count, step_ * positions.step_);
  }
  if (is_contiguous() && first_ == 0) return positions;
  if (positions.is_contiguous()) {
    constexpr int64_t kWidth = sizeof(int64_t);
    return list(arrow::SliceBuffer(buffer_, positions.first_ * kWidth, count * kWidth));
  }
  std::vector<int64_t> rows(static_cast<size_t>(count));
  for (int64_t position = 0; int64_t& row : rows) row = (*this)[positions[position++]];
  return list(std::move(rows));
}

Digest RowIndex::digest() const {
  if (rows_ != nullptr) return hash_bytes(bytes_of(std::span(rows_, static_cast<size_t>(size_))));
  return Key("range").number(first_).number(step_).number(size_).finish();
}

}  // namespace feedmill
