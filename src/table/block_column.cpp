#include "table/block_column.h"

#include <arrow/array/array_nested.h>
#include <arrow/array/array_primitive.h>

#include <limits>

#include "base/arrow_status.h"
#include "base/bytes.h"
#include "base/fail.h"

namespace feedmill {
namespace {

constexpr int64_t kValueSize = sizeof(int32_t);

}  // namespace

BlockColumn::BlockColumn(std::shared_ptr<const TokenStream> stream, int64_t block_size,
                         bool drop_last)
    : stream_(std::move(stream)),
      type_(arrow::list(arrow::int32())),
      block_size_(block_size),
      tokens_(stream_->tokens() - (drop_last ? stream_->tokens() % block_size : 0)) {}

int64_t BlockColumn::size() const { return divide_up(tokens_, block_size_); }

int64_t BlockColumn::byte_size() const { return (tokens_ + size()) * kValueSize; }

std::shared_ptr<arrow::Array> BlockColumn::take(std::span<const int64_t> rows) const {
  const auto length_of = [&](int64_t row) {
    return std::min(block_size_, tokens_ - row * block_size_);
  };
  int64_t total = 0;
  for (const int64_t row : rows) total += length_of(row);
  if (total > std::numeric_limits<int32_t>::max()) {
    fail(ErrorKind::kUnsupported, "{} ids are too many to read at once; read fewer rows", total);
  }
  std::shared_ptr offsets = check(arrow::AllocateBuffer((std::ssize(rows) + 1) * kValueSize));
  std::shared_ptr values = check(arrow::AllocateBuffer(total * kValueSize));
  auto* offset = offsets->mutable_data_as<int32_t>();
  *offset = 0;
  for (const int64_t row : rows) {
    const int64_t length = length_of(row);
    stream_->copy(row * block_size_,
                  {values->mutable_data_as<int32_t>() + *offset, static_cast<size_t>(length)});
    offset[1] = offset[0] + static_cast<int32_t>(length);
    ++offset;
  }
  return std::make_shared<arrow::ListArray>(type_, std::ssize(rows), std::move(offsets),
                                            std::make_shared<arrow::Int32Array>(total, values));
}

}  // namespace feedmill
