#include "table/token_column.h"

#include <arrow/array/data.h>
#include <arrow/type.h>

#include <limits>

#include "base/arrow_status.h"
#include "base/bytes.h"
#include "base/fail.h"

namespace feedmill {
namespace {

constexpr int64_t kValueSize = sizeof(int32_t);
constexpr int64_t kRunTokens = kMiB;

int64_t count_rows(const TokenStream& stream, int64_t block_size, bool drop_last) {
  if (block_size == TokenColumn::kDocuments) return stream.documents();
  return drop_last ? stream.tokens() / block_size : divide_up(stream.tokens(), block_size);
}

}  // namespace

TokenColumn::TokenColumn(std::shared_ptr<const TokenStream> stream, int64_t block_size,
                         bool drop_last)
    : Column(arrow::list(arrow::int32()), count_rows(*stream, block_size, drop_last)),
      stream_(std::move(stream)),
      block_size_(block_size) {}

int64_t TokenColumn::start_of(int64_t row) const {
  if (block_size_ == kDocuments) return stream_->document_start(row);
  return std::min(row * block_size_, stream_->tokens());
}

int64_t TokenColumn::byte_size() const { return (tokens() + size()) * kValueSize; }

Run TokenColumn::locate(int64_t row, int64_t limit) const {
  const int64_t first = start_of(row);
  int64_t count = std::min(limit, kRunTokens);
  while (count > 1 && start_of(row + count) - first > kRunTokens) count /= 2;
  const int64_t tokens = start_of(row + count) - first;
  if (tokens > std::numeric_limits<int32_t>::max()) {
    fail(ErrorKind::kUnsupported, "row {} has {} ids, which is more than a list can hold", row,
         tokens);
  }
  std::shared_ptr offsets = check(arrow::AllocateBuffer((count + 1) * kValueSize));
  for (int64_t index = 0; index <= count; ++index) {
    offsets->mutable_data_as<int32_t>()[index] =
        static_cast<int32_t>(start_of(row + index) - first);
  }
  std::shared_ptr ids = check(arrow::AllocateBuffer(tokens * kValueSize));
  stream_->copy(first, ids->mutable_span_as<int32_t>());
  auto lists = arrow::ArrayData::Make(
      type(), count, {nullptr, std::move(offsets)},
      {arrow::ArrayData::Make(arrow::int32(), tokens, {nullptr, std::move(ids)}, 0)}, 0);
  return {lists.get(), 0, count, lists};
}

}  // namespace feedmill
