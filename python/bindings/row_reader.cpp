#include "row_reader.h"

#include "array_reader.h"
#include "row_key.h"
#include "table/columns.h"

namespace feedmill::python {
namespace {

/// Calls `read(column, first)` with a column in which `rows` stand together from `first`.
template <class Read>
auto with_rows(const ColumnPtr& column, const RowIndex& rows, const Read& read) {
  if (rows.is_contiguous()) return read(*column, rows[0]);
  return read(IndexedColumn(column, rows), 0);
}

}  // namespace

RowReader::RowReader(const Table& table, const std::vector<int>& formatted,
                     const std::vector<int>& plain, nb::handle arrays)
    : size_(table.num_rows()) {
  const auto add = [&](int position, bool as_arrays) {
    const FieldPtr& field = table.schema()->fields().at(position);
    sources_.push_back({table.columns()[position],
                        as_arrays ? make_array_reader(field, arrays) : ValueReader::make(field)});
    dicts_.add_key(field->name());
  };
  for (const int position : formatted) add(position, !arrays.is_none());
  for (const int position : plain) add(position, false);
}

nb::object RowReader::read(nb::handle key) const {
  const auto [rows, is_single] = RowKey::parse(key, size_);
  return is_single ? row_at(rows[0]) : batch_at(rows);
}

nb::object RowReader::batch(nb::handle key) const {
  return batch_at(RowKey::parse(key, size_).rows);
}

nb::list RowReader::rows(nb::handle key) const {
  constexpr int64_t kBlock = 256;  // Rows that stay in the CPU's cache while each column is added.
  const RowIndex rows = RowKey::parse(key, size_).rows;
  const CollectorPause pause;
  nb::list list = unfilled_list(rows.size());
  for (int64_t done = 0; done < rows.size(); done += kBlock) {
    if (PyErr_CheckSignals() != 0) nb::raise_python_error();
    const int64_t count = std::min(kBlock, rows.size() - done);
    PyObject** dicts = items_of(list) + done;
    for (int64_t row = 0; row < count; ++row) dicts[row] = dicts_.make().release().ptr();
    for (size_t index = 0; index < sources_.size(); ++index) {
      const Source& source = sources_[index];
      const nb::list values = with_rows(source.column, rows, [&](const Column& all, int64_t first) {
        return source.reader->read_list(all, first + done, count);
      });
      for (int64_t row = 0; row < count; ++row) {
        dicts_.set(dicts[row], index, items_of(values)[row]);
      }
    }
  }
  return list;
}

nb::list RowReader::values(nb::handle key) const {
  if (PyErr_CheckSignals() != 0) nb::raise_python_error();
  const RowIndex rows = RowKey::parse(key, size_).rows;
  const Source& source = sources_.at(0);
  return with_rows(source.column, rows, [&](const Column& all, int64_t first) {
    return source.reader->read_list(all, first, rows.size());
  });
}

nb::object RowReader::row_at(int64_t row) const {
  std::vector<Run> cells;
  cells.reserve(sources_.size());
  for (const Source& source : sources_) {
    prefetch_slot(cells.emplace_back(source.column->locate(row, 1)));
  }
  nb::object dict = dicts_.make();
  for (const Run& cell : cells) prefetch_content(cell);
  for (size_t index = 0; index < cells.size(); ++index) {
    dicts_.set(dict, index, sources_[index].reader->read(*cells[index].data, cells[index].first));
  }
  return dict;
}

nb::object RowReader::batch_at(const RowIndex& rows) const {
  nb::object dict = dicts_.make();
  for (size_t index = 0; index < sources_.size(); ++index) {
    const Source& source = sources_[index];
    dicts_.set(dict, index, with_rows(source.column, rows, [&](const Column& all, int64_t first) {
                 return source.reader->read_batch(all, first, rows.size());
               }));
  }
  return dict;
}

}  // namespace feedmill::python
