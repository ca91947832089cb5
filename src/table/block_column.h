#pragma once

#include "table/column.h"
#include "table/token_stream.h"

namespace feedmill {

/// A view of a token stream as lists of `block_size` ids.
class BlockColumn final : public Column {
 public:
  BlockColumn(std::shared_ptr<const TokenStream> stream, int64_t block_size, bool drop_last);

  /// The ids that are in some block.
  int64_t tokens() const { return tokens_; }

  std::shared_ptr<arrow::DataType> type() const override { return type_; }
  int64_t size() const override;
  int64_t byte_size() const override;
  std::shared_ptr<arrow::Array> take(std::span<const int64_t> rows) const override;

 private:
  std::shared_ptr<const TokenStream> stream_;
  std::shared_ptr<arrow::DataType> type_;
  int64_t block_size_;
  int64_t tokens_;
};

}  // namespace feedmill
