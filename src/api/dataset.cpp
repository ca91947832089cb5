#include "feedmill/dataset.h"

#include "io/saved_dataset.h"
#include "store/cache.h"
#include "table/table.h"

namespace feedmill {

int64_t Dataset::num_rows() const { return table_->num_rows(); }

std::shared_ptr<arrow::Schema> Dataset::schema() const { return table_->schema(); }

std::shared_ptr<arrow::RecordBatch> Dataset::slice(int64_t first, int64_t count) const {
  return table_->slice(first, count);
}

std::shared_ptr<arrow::RecordBatch> Dataset::take(std::span<const int64_t> rows) const {
  return table_->select_rows(RowIndex::list(std::vector(rows.begin(), rows.end())))
      .slice(0, std::ssize(rows));
}

void Dataset::save_to_disk(const Path& folder) const {
  save_dataset({*table_, count_shards(*table_)}, folder);
}

Dataset load_from_disk(const Path& folder) {
  return Dataset(
      std::make_shared<Table>(open_saved_dataset(folder, {.cache = Cache({}).folder()}).table));
}

}  // namespace feedmill
