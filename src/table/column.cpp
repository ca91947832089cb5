#include "table/column.h"

#include <arrow/array/array_base.h>
#include <arrow/array/util.h>

#include "base/arrow_status.h"
#include "table/gather.h"

namespace feedmill {
namespace {

constexpr int64_t kLongRun = 256;
constexpr int64_t kGatheredSize = 16 << 20;

}  // namespace

std::shared_ptr<arrow::Array> Column::slice(int64_t first, int64_t count) const {
  if (count == 0) return check(arrow::MakeEmptyArray(type_));
  std::vector<Run> runs;
  for_each_run(first, count, [&](const Run& run) { runs.push_back(run); });
  return gather(type_, runs);
}

arrow::ArrayVector Column::slices(int64_t first, int64_t count) const {
  arrow::ArrayVector arrays;
  std::vector<Run> runs;
  int64_t size = 0;
  const auto flush = [&] {
    if (!runs.empty()) arrays.push_back(gather(type_, runs));
    runs.clear();
    size = 0;
  };
  for_each_run(first, count, [&](const Run& run) {
    const int64_t run_size = byte_size_of(run);
    const bool alone = run.count >= kLongRun || run_size >= kGatheredSize;
    if (alone) flush();
    runs.push_back(run);
    size += run_size;
    if (alone || size >= kGatheredSize) flush();
  });
  flush();
  return arrays;
}

}  // namespace feedmill
