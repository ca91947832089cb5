#include "table/table.h"

#include <arrow/array/array_base.h>
#include <arrow/record_batch.h>
#include <arrow/type.h>
#include <fmt/format.h>

#include <unordered_map>
#include <unordered_set>

#include "base/fail.h"
#include "table/columns.h"
#include "table/gather.h"

namespace feedmill {
namespace {

constexpr int64_t kLargestUnit = kGiB;

// The size of the column's largest value, or more. Far cheaper than looking up scattered rows.
int64_t bound_on_value_size(const Column& column) {
  if (const auto* indexed = dynamic_cast<const IndexedColumn*>(&column)) {
    return bound_on_value_size(*indexed->base());
  }
  int64_t largest = 0;
  if (const auto* joined = dynamic_cast<const JoinedColumn*>(&column)) {
    for (const ColumnPtr& part : joined->parts())
      largest = std::max(largest, bound_on_value_size(*part));
    return largest;
  }
  constexpr int64_t kGroup = 32;
  column.for_each_run(0, column.size(), [&](const Run& run) {
    for (int64_t row = 0; row < run.count; row += kGroup) {
      largest = std::max(
          largest, byte_size_of({run.data, run.first + row, std::min(kGroup, run.count - row)}));
    }
  });
  return largest;
}

void cut_finer(const Table& table, int64_t first, int64_t end, int64_t largest,
               std::vector<int64_t>& starts) {
  int64_t size = 0;
  for (const ColumnPtr& column : table.columns()) {
    column->for_each_run(first, end - first, [&](const Run& run) { size += byte_size_of(run); });
  }
  if (size <= largest || end - first == 1) {
    starts.push_back(first);
    return;
  }
  const int64_t middle = first + (end - first) / 2;
  cut_finer(table, first, middle, largest, starts);
  cut_finer(table, middle, end, largest, starts);
}

/// Reads each buffer once, however many of the arrays are slices of it. They must all outlive it.
class ArrayHasher {
 public:
  Digest hash(const arrow::ArrayData& array) {
    Key key("array");
    key.number(array.offset).number(array.length);
    for (const auto& buffer : array.buffers) key.digest(buffer ? hash(*buffer) : Digest());
    for (const auto& child : array.child_data) key.digest(hash(*child));
    if (array.dictionary) key.digest(hash(*array.dictionary));
    return key.finish();
  }

 private:
  // Imported slices of one buffer start where it does, but each ends with its own last value.
  Digest hash(const arrow::Buffer& buffer) {
    std::string_view bytes(buffer);
    if (bytes.size() < kBlock) return hash_bytes(bytes);
    std::vector<Digest>& prefixes = prefixes_[bytes.data()];
    const size_t blocks = bytes.size() / kBlock;
    if (prefixes.empty()) prefixes.emplace_back();
    for (size_t block = prefixes.size() - 1; block < blocks; ++block) {
      const Digest digest = hash_bytes(bytes.substr(block * kBlock, kBlock));
      prefixes.push_back(Key("block").digest(prefixes.back()).digest(digest).finish());
    }
    return Key("end")
        .digest(prefixes[blocks])
        .digest(hash_bytes(bytes.substr(blocks * kBlock)))
        .finish();
  }

  static constexpr size_t kBlock = 64 * kKiB;
  std::unordered_map<const char*, std::vector<Digest>> prefixes_;  // Of 0, 1, 2 ... blocks.
};

}  // namespace

Table::Table(std::shared_ptr<arrow::Schema> schema, std::vector<ColumnPtr> columns, Origin origin)
    : schema_(std::move(schema)), columns_(std::move(columns)), origin_(std::move(origin)) {
  std::unordered_set<std::string_view> names;
  for (size_t index = 0; const auto& field : schema_->fields()) {
    if (!names.insert(field->name()).second) {
      fail(ErrorKind::kInvalidArgument, "two columns have the name '{}'", field->name());
    }
    if (const int64_t size = columns_[index++]->size(); size != num_rows()) {
      fail(ErrorKind::kInvalidArgument, "the column '{}' has {} rows, but '{}' has {}",
           field->name(), size, schema_->field(0)->name(), num_rows());
    }
  }
}

Table Table::from_batches(const std::shared_ptr<arrow::Schema>& schema,
                          const arrow::RecordBatchVector& batches, Origin origin) {
  std::vector<ColumnPtr> columns;
  for (int index = 0; index < schema->num_fields(); ++index) {
    arrow::ArrayVector chunks;
    for (const auto& batch : batches) chunks.push_back(batch->column(index));
    columns.push_back(std::make_shared<ArrayColumn>(schema->field(index)->type(), chunks));
  }
  return {schema, std::move(columns), std::move(origin)};
}

Table Table::in_memory(const std::shared_ptr<arrow::Schema>& schema,
                       const arrow::RecordBatchVector& batches) {
  Key content("in memory");
  content.digest(hash_schema(*schema));
  ArrayHasher hasher;
  for (const auto& batch : batches) {
    for (const auto& column : batch->column_data()) content.digest(hasher.hash(*column));
  }
  return from_batches(schema, batches, {content.finish(), {}});
}

int64_t Table::byte_size() const {
  int64_t size = 0;
  for (const ColumnPtr& column : columns_) size += column->byte_size();
  return size;
}

int Table::column_index(std::string_view name) const {
  const int index = schema_->GetFieldIndex(name);
  if (index < 0) {
    fail(ErrorKind::kInvalidArgument, "the column '{}' is not in the dataset, which has ['{}']",
         name, fmt::join(schema_->field_names(), "', '"));
  }
  return index;
}

Table Table::select_rows(const RowIndex& rows) const {
  rows.check_within(num_rows());
  if (rows == RowIndex::range(0, num_rows())) return *this;
  std::vector<std::pair<RowIndex, RowIndex>> composed;  // Columns mostly share one index.
  std::vector<ColumnPtr> columns;
  for (const ColumnPtr& column : columns_) {
    const auto* indexed = dynamic_cast<const IndexedColumn*>(column.get());
    if (indexed == nullptr) {
      columns.push_back(std::make_shared<IndexedColumn>(column, rows));
      continue;
    }
    auto known =
        std::ranges::find(composed, indexed->rows(), &std::pair<RowIndex, RowIndex>::first);
    if (known == composed.end())
      known = composed.emplace(known, indexed->rows(), indexed->rows().select(rows));
    columns.push_back(std::make_shared<IndexedColumn>(indexed->base(), known->second));
  }
  return {schema_, std::move(columns), origin_.then(Key("rows").digest(rows.digest()))};
}

Table Table::select_columns(const std::vector<int>& positions) const {
  Key operation("columns");
  arrow::FieldVector fields;
  std::vector<ColumnPtr> columns;
  for (const int position : positions) {
    columns.push_back(columns_.at(static_cast<size_t>(position)));
    fields.push_back(schema_->field(position));
    operation.number(position);
  }
  return {arrow::schema(std::move(fields)), std::move(columns), origin_.then(operation)};
}

std::shared_ptr<arrow::RecordBatch> Table::slice(int64_t first, int64_t count) const {
  if (first < 0 || count < 0 || count > num_rows() - first) {
    fail(ErrorKind::kOutOfRange, "{} rows from row {} are out of range for {} rows", count, first,
         num_rows());
  }
  arrow::ArrayVector arrays;
  for (const ColumnPtr& column : columns_) arrays.push_back(column->slice(first, count));
  return arrow::RecordBatch::Make(schema_, count, std::move(arrays));
}

std::vector<int64_t> Table::cut_into_units(int64_t bytes) const {
  const int64_t rows = num_rows();
  const int64_t step = std::max<int64_t>(bytes / (byte_size() / std::max<int64_t>(rows, 1) + 1), 1);
  // Rows differ in size, so a unit is measured, unless it cannot be too large.
  const bool scattered = std::ranges::any_of(columns_, [&](const ColumnPtr& column) {
    const auto* indexed = dynamic_cast<const IndexedColumn*>(column.get());
    return indexed != nullptr && !indexed->rows().is_contiguous() &&
           rows > indexed->base()->size() / 8;
  });
  int64_t row_bound = scattered ? 0 : kLargestUnit;
  for (const ColumnPtr& column : columns_) {
    if (scattered) row_bound = std::max(row_bound, bound_on_value_size(*column));
  }
  std::vector<int64_t> starts;
  for (int64_t first = 0; first < rows; first += step) {
    if (row_bound < kLargestUnit / step) {
      starts.push_back(first);
    } else {
      cut_finer(*this, first, std::min(rows, first + step), std::min(8 * bytes, kLargestUnit),
                starts);
    }
  }
  starts.push_back(rows);
  return starts;
}

Digest hash_array(const arrow::ArrayData& array) { return ArrayHasher().hash(array); }

Digest hash_schema(const arrow::Schema& schema) {
  return Key("schema")
      .text(schema.fingerprint())
      .text(schema.metadata_fingerprint())
      .text(schema.ToString())
      .finish();
}

Digest hash_batch(const arrow::RecordBatch& batch) {
  Key key("batch");
  key.digest(hash_schema(*batch.schema())).number(batch.num_rows());
  for (const auto& column : batch.column_data()) key.digest(hash_array(*column));
  return key.finish();
}

}  // namespace feedmill
