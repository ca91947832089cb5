#include "table/index_table.h"

#include <arrow/array/array_primitive.h>
#include <arrow/buffer.h>
#include <arrow/compute/cast.h>
#include <arrow/record_batch.h>

#include "base/arrow_compute.h"
#include "base/fail.h"
#include "table/columns.h"
#include "table/token_column.h"

namespace feedmill {
namespace {

Table to_table(const RowIndex& rows) {
  std::shared_ptr<arrow::Buffer> numbers = rows.buffer();
  if (!numbers) {
    std::vector<int64_t> list(static_cast<size_t>(rows.size()));
    for (int64_t at = 0; at < rows.size(); ++at) list[at] = rows[at];
    numbers = arrow::Buffer::FromVector(std::move(list));
  }
  const auto schema = arrow::schema({arrow::field("indices", arrow::uint64())});
  const auto column = std::make_shared<arrow::UInt64Array>(rows.size(), numbers);
  return Table::from_batches(schema, {arrow::RecordBatch::Make(schema, rows.size(), {column})}, {});
}

}  // namespace

Table apply_indices(const Table& table, const Table& indices) {
  if (indices.columns().empty() || !arrow::is_integer(indices.columns()[0]->type()->id())) {
    fail(ErrorKind::kInvalidArgument, "indices must be a column of integers");
  }
  if (indices.num_rows() == 0) return table.select_rows(RowIndex::range(0, 0));
  const auto given = indices.columns()[0]->slice(0, indices.num_rows());
  if (given->null_count() > 0) fail(ErrorKind::kInvalidArgument, "an index is null");
  const auto rows = check(arrow::compute::Cast(
      *given, arrow::int64(), arrow::compute::CastOptions::Safe(), compute_context()));
  const auto* first = rows->data()->GetValues<int64_t>(1);
  return table.select_rows(RowIndex::list(std::vector(first, first + rows->length())));
}

IndexedRows separate_indices(const Table& table) {
  const IndexedColumn* first = nullptr;
  std::vector<ColumnPtr> bases;
  for (const ColumnPtr& column : table.columns()) {
    const auto* view = dynamic_cast<const IndexedColumn*>(column.get());
    if (first == nullptr) first = view;
    if (view == nullptr || view->rows().is_contiguous() || view->rows() != first->rows() ||
        view->base()->size() != first->base()->size() ||
        dynamic_cast<const TokenColumn*>(view->base().get()) != nullptr) {
      return {table, std::nullopt};
    }
    bases.push_back(view->base());
  }
  if (first == nullptr) return {table, std::nullopt};
  return {Table(table.schema(), std::move(bases), {}), to_table(first->rows())};
}

}  // namespace feedmill
