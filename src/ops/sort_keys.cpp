#include "ops/sort_keys.h"

#include <arrow/array/array_dict.h>
#include <arrow/compute/api_vector.h>
#include <arrow/extension_type.h>

#include <atomic>
#include <mutex>

#include "base/arrow_compute.h"
#include "base/fail.h"
#include "base/job.h"
#include "ops/column_views.h"
#include "ops/value_bytes.h"

namespace feedmill {
namespace {

using arrow::Type;

constexpr int64_t kUnitRows = 1 << 16;
constexpr uint64_t kNanRank = 1;
constexpr uint64_t kNullRank = 2;

bool is_text(Type::type id) {
  return arrow::is_base_binary_like(id) || arrow::is_binary_view_like(id) ||
         id == Type::FIXED_SIZE_BINARY;
}

bool is_number(Type::type id) {
  return id == Type::BOOL || id == Type::DURATION || arrow::is_numeric(id) ||
         arrow::is_floating(id) || arrow::is_decimal(id) || arrow::is_temporal(id);
}

/// Reads a column of texts or numbers into its keys: first one that sets nulls and NaNs apart, then
/// one for a text or for each 64 bits of a number.
class KeyReader {
 public:
  KeyReader(const ColumnPtr& column, bool descending, bool nulls_first)
      : column_(*column), type_(*column->type()), id_(type_.id()), width_(type_.byte_width()) {
    keys_.emplace_back(column_.size(), false, nulls_first);
    const int count = arrow::is_decimal(id_) ? divide_up(width_, 8) : 1;
    for (int key = 0; key < count; ++key) {
      keys_.emplace_back(column_.size(), is_text(id_), descending);
    }
    keys_.back().hold(column);
  }

  void append_to(std::vector<SortKey>& keys) && {
    Job job("Reading keys", "rows", column_.size());
    job.for_each(divide_up(column_.size(), kUnitRows), [&](size_t unit) {
      int64_t row = static_cast<int64_t>(unit) * kUnitRows;
      const int64_t count = std::min(kUnitRows, column_.size() - row);
      column_.for_each_run(row, count, [&](const Run& run) {
        read(run, row);
        row += run.count;
      });
      job.advance(count);
    });
    std::move(keys_.begin() + (any_set_apart_ ? 0 : 1), keys_.end(), std::back_inserter(keys));
  }

 private:
  void read(const Run& run, int64_t row) {
    const arrow::ArrayData& data = *run.data;
    if (run.owner && is_text(id_)) {
      const std::scoped_lock lock(mutex_);
      keys_.back().hold(run.owner);
    }
    for (int64_t index = run.first; index < run.first + run.count; ++index, ++row) {
      if (data.IsNull(index)) {
        set_apart(row, kNullRank);
      } else if (is_text(id_)) {
        keys_.back().set(row, value_bytes(data, type_, index));
      } else if (id_ == Type::BOOL) {
        keys_.back().set(row,
                         arrow::bit_util::GetBit(data.buffers[1]->data(), data.offset + index));
      } else {
        read_number(data.GetValues<char>(1, (data.offset + index) * width_), row);
      }
    }
  }

  void read_number(const char* bytes, int64_t row) {
    const size_t size = std::min(width_, 8);
    const uint64_t sign = uint64_t{1} << (8 * size - 1);
    const char* top = bytes + width_ - size;
    uint64_t bits = size == 8 ? load<uint64_t>(top) : value_bits({top, size});
    if (arrow::is_floating(id_)) {
      if (is_nan(bits, size)) return set_apart(row, kNanRank);
      // Both zeros meet at `sign`.
      bits = (bits & sign) != 0 ? sign - (bits ^ sign) : sign + bits;
    } else if (!arrow::is_unsigned_integer(id_)) {
      bits ^= sign;
    }
    keys_[1].set(row, bits);
    for (size_t key = 2; key < keys_.size(); ++key) keys_[key].set(row, load<uint64_t>(top -= 8));
  }

  void set_apart(int64_t row, uint64_t rank) {
    keys_.front().set(row, rank);
    if (!any_set_apart_) any_set_apart_ = true;
  }

  const Column& column_;
  const arrow::DataType& type_;
  Type::type id_;
  int width_;
  std::vector<SortKey> keys_;
  std::atomic<bool> any_set_apart_ = false;
  std::mutex mutex_;
};

void append_keys(const ColumnPtr& column, const SortOrder::By& by, bool nulls_first,
                 std::vector<SortKey>& keys) {
  const auto& type = *column->type();
  const auto append = [&](const ColumnPtr& part) { append_keys(part, by, nulls_first, keys); };
  if (is_text(type.id()) || is_number(type.id())) {
    KeyReader(column, by.descending, nulls_first).append_to(keys);
  } else if (type.id() == Type::STRUCT) {
    for (int field = 0; field < type.num_fields(); ++field) append(struct_field(column, field));
  } else if (type.id() == Type::EXTENSION) {
    append(map_arrays(column, static_cast<const arrow::ExtensionType&>(type).storage_type(),
                      [](const arrow::Array& array) {
                        return static_cast<const arrow::ExtensionArray&>(array).storage();
                      }));
  } else if (type.id() == Type::DICTIONARY) {
    append(map_arrays(column, static_cast<const arrow::DictionaryType&>(type).value_type(),
                      [](const arrow::Array& array) {
                        const auto& coded = static_cast<const arrow::DictionaryArray&>(array);
                        return check(arrow::compute::Take(*coded.dictionary(), *coded.indices(),
                                                          arrow::compute::TakeOptions::Defaults(),
                                                          compute_context()));
                      }));
  } else if (type.id() != Type::NA) {
    fail(ErrorKind::kType, "cannot sort by column '{}': values of type {} have no order", by.column,
         type.ToString());
  }
}

}  // namespace

std::vector<SortKey> sort_keys(const Table& table, const SortOrder& order) {
  std::vector<SortKey> keys;
  for (const SortOrder::By& by : order.columns) {
    append_keys(table.columns()[table.column_index(by.column)], by, order.nulls_first, keys);
  }
  return keys;
}

}  // namespace feedmill
