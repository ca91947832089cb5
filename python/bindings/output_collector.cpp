#include "output_collector.h"

#include <arrow/record_batch.h>
#include <arrow/type.h>
#include <nanobind/stl/string.h>

#include "base/fail.h"
#include "ops/returned_types.h"

namespace feedmill::python {
namespace {

bool holds_json(const FieldPtr& field) {
  return feature_kind(*field) == "Json" || std::ranges::any_of(field->type()->fields(), holds_json);
}

}  // namespace

OutputCollector::Slot& OutputCollector::slot_for(nb::handle key, size_t expected) {
  if (expected < slots_.size() && slots_[expected].key.is(key)) return slots_[expected];
  if (!nb::isinstance<nb::str>(key)) {
    fail(ErrorKind::kType, "a column's name must be a string, not {}", nb::repr(key).c_str());
  }
  for (Slot& slot : slots_) {
    if (slot.key.equal(key)) return slot;
  }
  Slot& slot = slots_.emplace_back(
      Slot{nb::borrow(key), nb::cast<std::string>(key), source_.position_of(key)});
  if (has_calls_) start_writing(slot);  // The rows so far did not have it.
  return slot;
}

void OutputCollector::start_writing(Slot& slot) {
  // As one struct, the dicts of a Json column would gain each other's keys.
  const FieldPtr original =
      slot.input_column >= 0 ? source_.table().schema()->field(slot.input_column) : nullptr;
  const bool was_json = keeps_type(slot) && feature_kind(*original) == "Json";
  slot.writer.emplace(
      slot.name, options_.declared ? options_.declared->GetFieldByName(slot.name) : nullptr,
      WriterOptions{.narrows_by_name = !keeps_type(slot),
                    .uneven_dicts_as_json =
                        keeps_type(slot) ? holds_json(original) : options_.uneven_dicts_as_json,
                    .prefers_json = was_json});
  slot.writer->append_nulls(rows_);
}

bool OutputCollector::plan(const Call& call, nb::handle result) {
  for (Slot& slot : slots_) {
    slot.planned.reset();
    slot.is_unchanged = false;
  }
  size_t position = 0;
  for (const auto [key, value] : nb::borrow<nb::dict>(result)) {
    Slot& slot = slot_for(key, position++);
    slot.planned = nb::borrow(value);
    slot.is_unchanged =
        slot.input_column >= 0 && !slot.writer &&
        (RowSource::placeholder_column(value) >= 0 ||
         (call.lazy_row && RowSource::is_as_read(call.lazy_row, slot.input_column, value)));
  }
  return !has_calls_ || std::ranges::all_of(slots_, [](const Slot& slot) {
    return slot.writer || slot.is_unchanged;
  });
}

// A column that was changed once is written from then on, so that units do not become tiny.
void OutputCollector::add(const Call& call) {
  const Slot* first = nullptr;
  int64_t added = call.gives_columns ? 0 : 1;
  for (Slot& slot : slots_) {
    if (!slot.writer && !slot.is_unchanged) start_writing(slot);
    if (!slot.planned) continue;
    if (slot.writer) {
      if (const int column = RowSource::placeholder_column(slot.planned); column >= 0) {
        slot.planned = source_.read(column, call.first, call.count);
      }
      call.gives_columns ? slot.writer->extend(slot.planned) : slot.writer->append(slot.planned);
    }
    const int64_t count = slot.writer ? slot.writer->size() - rows_ : call.count;
    if (first == nullptr) {
      first = &slot;
      added = count;
    } else if (count != added) {
      fail(
          ErrorKind::kInvalidArgument,
          "the function's result has {} rows in '{}' but {} in '{}'; to change the number of rows, "
          "drop the input's columns with remove_columns=",
          added, first->name, count, slot.name);
    }
  }
  for (Slot& slot : slots_) {
    if (!slot.planned) slot.writer->append_nulls(added);
  }
  rows_ += added;
  has_calls_ = true;
  follows_input_order_ = !call.is_table;
}

int64_t OutputCollector::byte_size() const {
  int64_t size = 0;
  for (const Slot& slot : slots_) size += slot.writer ? slot.writer->byte_size() : 0;
  return size;
}

FunctionOutput OutputCollector::take() {
  FunctionOutput output;
  arrow::FieldVector fields;
  arrow::ArrayVector columns;
  for (Slot& slot : slots_) {
    output.names.push_back(slot.name);
    if (!slot.writer) continue;
    auto [field, values] = slot.writer->finish();
    TypedValues column{std::move(field), std::move(values)};
    if (keeps_type(slot))
      column = settle_type(std::move(column), source_.table().schema()->field(slot.input_column));
    fields.push_back(std::move(column.field));
    columns.push_back(std::move(column.values));
  }
  if (follows_input_order_) {
    // A new column has the position -1, and so goes last.
    std::ranges::stable_sort(output.names, {}, [&](const std::string& name) {
      return static_cast<size_t>(source_.table().schema()->GetFieldIndex(name));
    });
  }
  output.values = arrow::RecordBatch::Make(arrow::schema(std::move(fields)),
                                           std::exchange(rows_, 0), std::move(columns));
  has_calls_ = false;
  return output;
}

}  // namespace feedmill::python
