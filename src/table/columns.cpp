#include "table/columns.h"

#include <arrow/array/array_base.h>

#include <algorithm>

#include "table/gather.h"

namespace feedmill {
namespace {

// The part that holds `row`. Shuffled rows make any branch here unpredictable, so there is none.
size_t find_part(const std::vector<int64_t>& starts, int64_t row) {
  size_t part = 0;
  for (size_t count = starts.size() - 1; count > 1; count -= count / 2) {
    part += starts[part + count / 2] <= row ? count / 2 : 0;
  }
  return part;
}

template <class Parts, class SizeOf>
int64_t sum(const Parts& parts, const SizeOf& size_of) {
  int64_t total = 0;
  for (const auto& part : parts) total += std::invoke(size_of, *part);
  return total;
}

}  // namespace

ArrayColumn::ArrayColumn(std::shared_ptr<arrow::DataType> type, const arrow::ArrayVector& chunks)
    : Column(std::move(type), sum(chunks, &arrow::Array::length)) {
  for (const auto& chunk : chunks) {
    if (chunk->length() == 0) continue;
    chunks_.push_back(chunk->data());
    starts_.push_back(starts_.back() + chunk->length());
  }
}

int64_t ArrayColumn::byte_size() const {
  return sum(chunks_,
             [](const arrow::ArrayData& chunk) { return byte_size_of({&chunk, 0, chunk.length}); });
}

Run ArrayColumn::locate(int64_t row, int64_t limit) const {
  const size_t chunk = find_part(starts_, row);
  return {chunks_[chunk].get(), row - starts_[chunk], std::min(limit, starts_[chunk + 1] - row)};
}

IndexedColumn::IndexedColumn(ColumnPtr base, RowIndex rows)
    : Column(base->type(), rows.size()), base_(std::move(base)), rows_(std::move(rows)) {}

int64_t IndexedColumn::byte_size() const {
  if (size() == 0) return 0;
  const double share = static_cast<double>(size()) / static_cast<double>(base_->size());
  return static_cast<int64_t>(static_cast<double>(base_->byte_size()) * share);
}

Run IndexedColumn::locate(int64_t row, int64_t limit) const {
  const int64_t first = rows_[row];
  if (rows_.is_contiguous()) return base_->locate(first, limit);
  // Looking no further keeps a walk linear when the base gives shorter runs than it is offered.
  constexpr int64_t kLongestLook = 4096;
  int64_t count = 1;
  while (count < std::min(limit, kLongestLook) && rows_[row + count] == first + count) ++count;
  return base_->locate(first, count);
}

JoinedColumn::JoinedColumn(std::shared_ptr<arrow::DataType> type,
                           const std::vector<ColumnPtr>& parts)
    : Column(std::move(type), sum(parts, &Column::size)) {
  const auto add = [&](const ColumnPtr& part) {
    if (part->size() == 0) return;
    parts_.push_back(part);
    starts_.push_back(starts_.back() + part->size());
  };
  for (const ColumnPtr& part : parts) {
    if (const auto* joined = dynamic_cast<const JoinedColumn*>(part.get())) {
      std::ranges::for_each(joined->parts_, add);
    } else {
      add(part);
    }
  }
}

int64_t JoinedColumn::byte_size() const { return sum(parts_, &Column::byte_size); }

Run JoinedColumn::locate(int64_t row, int64_t limit) const {
  const size_t part = find_part(starts_, row);
  return parts_[part]->locate(row - starts_[part], std::min(limit, starts_[part + 1] - row));
}

}  // namespace feedmill
