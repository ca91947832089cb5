#pragma once

#include <optional>
#include <string_view>

#include "exec/step.h"
#include "tokenizer/pipeline.h"

namespace feedmill {

/// The table with the ids of its text column, each followed by `eos`, as the column "input_ids".
Table tokenize_column(const Table& table, std::string_view column, const Pipeline& pipeline,
                      std::optional<TokenId> eos, const Destination& destination);

/// A table of one column: the lists of integers in `column`, joined and cut into blocks. It is a
/// view of one flat stream, which is written first unless the column is one already.
Table pack_column(const Table& table, std::string_view column, int64_t block_size, bool drop_last,
                  const Destination& destination);

void check_block_size(int64_t block_size);

}  // namespace feedmill
