#pragma once

#include "table/column.h"
#include "table/token_stream.h"

namespace feedmill {

/// A view of a token stream as lists of int32: its documents, or blocks of one size.
class TokenColumn final : public Column {
 public:
  static constexpr int64_t kDocuments = 0;

  /// `block_size` may be kDocuments.
  TokenColumn(std::shared_ptr<const TokenStream> stream, int64_t block_size, bool drop_last);

  const std::shared_ptr<const TokenStream>& stream() const { return stream_; }
  int64_t block_size() const { return block_size_; }
  /// The ids that are in some row.
  int64_t tokens() const { return start_of(size()); }

  int64_t byte_size() const override;
  Run locate(int64_t row, int64_t limit) const override;

 private:
  int64_t start_of(int64_t row) const;

  std::shared_ptr<const TokenStream> stream_;
  int64_t block_size_;
};

}  // namespace feedmill
