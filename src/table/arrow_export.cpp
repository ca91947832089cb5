#include "table/arrow_export.h"

#include <arrow/chunked_array.h>
#include <arrow/record_batch.h>
#include <arrow/table.h>

#include <algorithm>
#include <iterator>

#include "base/arrow_status.h"
#include "base/job.h"

namespace feedmill {
namespace {

arrow::RecordBatchVector batches_between(const Table& table, const SchemaPtr& schema, int64_t first,
                                         int64_t end) {
  arrow::ChunkedArrayVector columns;
  for (const ColumnPtr& column : table.columns()) {
    columns.push_back(
        std::make_shared<arrow::ChunkedArray>(column->slices(first, end - first), column->type()));
  }
  arrow::TableBatchReader aligned(arrow::Table::Make(table.schema(), columns, end - first));
  arrow::RecordBatchVector batches = check(aligned.ToRecordBatches());
  for (auto& batch : batches) batch = retype(*batch, schema);
  return batches;
}

class BatchStream final : public arrow::RecordBatchReader {
 public:
  BatchStream(Table table, SchemaPtr schema)
      : table_(std::move(table)), schema_(std::move(schema)) {}

  SchemaPtr schema() const override { return schema_; }

  arrow::Status ReadNext(std::shared_ptr<arrow::RecordBatch>* batch) override {
    try {
      *batch = next();
      return arrow::Status::OK();
    } catch (const std::exception& error) {  // The caller may be C.
      return arrow::Status::IOError(error.what());
    }
  }

 private:
  std::shared_ptr<arrow::RecordBatch> next() {
    if (cuts_.empty()) cuts_ = table_.cut_into_units();  // Some callers want only the schema.
    for (; waiting_.empty(); ++unit_) {
      if (unit_ + 1 >= cuts_.size()) return nullptr;
      waiting_ = batches_between(table_, schema_, cuts_[unit_], cuts_[unit_ + 1]);
      std::ranges::reverse(waiting_);
    }
    auto batch = std::move(waiting_.back());
    waiting_.pop_back();
    return batch;
  }

  Table table_;
  SchemaPtr schema_;
  std::vector<int64_t> cuts_;
  size_t unit_ = 0;
  arrow::RecordBatchVector waiting_;  // The next is last.
};

}  // namespace

arrow::RecordBatchVector to_batches(const Table& table, const SchemaPtr& schema) {
  if (table.num_rows() == 0) return {};
  const std::vector<int64_t> cuts = table.cut_into_units();
  if (cuts.size() == 2) return batches_between(table, schema, 0, table.num_rows());
  std::vector<arrow::RecordBatchVector> units(cuts.size() - 1);
  Job job("Reading", "rows", table.num_rows());
  job.for_each(units.size(), [&](size_t unit) {
    units[unit] = batches_between(table, schema, cuts[unit], cuts[unit + 1]);
    job.advance(cuts[unit + 1] - cuts[unit]);
  });
  arrow::RecordBatchVector batches;
  for (auto& unit : units) std::ranges::move(unit, std::back_inserter(batches));
  return batches;
}

std::shared_ptr<arrow::RecordBatchReader> stream_batches(Table table, SchemaPtr schema) {
  return std::make_shared<BatchStream>(std::move(table), std::move(schema));
}

}  // namespace feedmill
