#include "table/gather.h"

#include <arrow/array/array_base.h>
#include <arrow/array/concatenate.h>
#include <arrow/array/util.h>
#include <arrow/type_traits.h>
#include <arrow/util/bit_util.h>
#include <arrow/util/byte_size.h>

#include <cstring>
#include <limits>

#include "base/arrow_status.h"
#include "base/fail.h"

// Arrow's Take needs all its input in one array, and its Concatenate an Array for each run. The
// common layouts are therefore copied here, straight from the runs.

namespace feedmill {
namespace {

using arrow::ArrayData;
using arrow::Type;
using Runs = std::span<const Run>;
using TypePtr = std::shared_ptr<arrow::DataType>;

constexpr size_t kLookAhead = 12;

int64_t start_of(const Run& run) { return run.data->offset + run.first; }

template <class Offset>
const Offset* offsets_of(const Run& run) {
  return run.data->buffers[1]->data_as<Offset>() + start_of(run);
}

// The run's values in a child array.
Run child_run(const Run& run, size_t child, int64_t first, int64_t count) {
  return {run.data->child_data[child].get(), first, count};
}

template <class Offset>
Run items_of(const Run& run) {
  const auto* offsets = offsets_of<Offset>(run);
  return child_run(run, 0, offsets[0], offsets[run.count] - offsets[0]);
}

Run fixed_items_of(const Run& run) {
  const int64_t size = static_cast<const arrow::FixedSizeListType&>(*run.data->type).list_size();
  return child_run(run, 0, start_of(run) * size, run.count * size);
}

template <class Offset>
std::string_view bytes_in(const Run& run) {
  const auto* offsets = offsets_of<Offset>(run);
  if (offsets[run.count] == offsets[0]) return {};
  return {run.data->buffers[2]->data_as<char>() + offsets[0],
          static_cast<size_t>(offsets[run.count] - offsets[0])};
}

bool has_whole_bytes(const arrow::DataType& type) {
  return type.id() != Type::BOOL &&
         (arrow::is_primitive(type.id()) || arrow::is_fixed_size_binary(type.id()));
}

// Concatenates the bytes that `bytes_at(run)` gives, fetching those of later runs meanwhile.
template <class BytesAt>
std::shared_ptr<arrow::Buffer> gather_bytes(Runs runs, int64_t size, const BytesAt& bytes_at) {
  std::shared_ptr buffer = check(arrow::AllocateBuffer(size));
  char* out = buffer->mutable_data_as<char>();
  for (size_t index = 0; index < runs.size(); ++index) {
    if (index + kLookAhead < runs.size())
      __builtin_prefetch(bytes_at(runs[index + kLookAhead]).data());
    const std::string_view bytes = bytes_at(runs[index]);
    out = std::ranges::copy(bytes, out).out;
  }
  return buffer;
}

std::shared_ptr<arrow::Buffer> gather_bits(Runs runs, int64_t rows, size_t buffer) {
  std::shared_ptr bits = check(arrow::AllocateEmptyBitmap(rows));
  int64_t position = 0;
  for (const Run& run : runs) {
    const std::shared_ptr<arrow::Buffer>& source = run.data->buffers[buffer];
    for (int64_t row = start_of(run); row < start_of(run) + run.count; ++row) {
      arrow::bit_util::SetBitTo(bits->mutable_data(), position++,
                                !source || arrow::bit_util::GetBit(source->data(), row));
    }
  }
  return bits;
}

// Appends the offsets to `out`'s buffers, and returns the last.
template <class Offset>
int64_t gather_offsets(Runs runs, ArrayData& out) {
  std::shared_ptr buffer = check(arrow::AllocateBuffer((out.length + 1) * int64_t{sizeof(Offset)}));
  auto* to = buffer->template mutable_data_as<Offset>();
  int64_t end = 0;
  for (size_t index = 0; index < runs.size(); ++index) {
    if (index + kLookAhead < runs.size())
      __builtin_prefetch(offsets_of<Offset>(runs[index + kLookAhead]));
    const auto* from = offsets_of<Offset>(runs[index]);
    for (int64_t row = 0; row < runs[index].count; ++row) {
      *to++ = static_cast<Offset>(end + from[row] - from[0]);
    }
    end += from[runs[index].count] - from[0];
  }
  if (end > std::numeric_limits<Offset>::max()) {
    fail(ErrorKind::kUnsupported, "{} rows of {} are too large to read at once; read fewer",
         out.length, out.type->ToString());
  }
  *to = static_cast<Offset>(end);
  out.buffers.push_back(std::move(buffer));
  return end;
}

template <class Offset>
void gather_binary(Runs runs, ArrayData& out) {
  const int64_t size = gather_offsets<Offset>(runs, out);
  out.buffers.push_back(gather_bytes(runs, size, bytes_in<Offset>));
}

template <class InChild>
void gather_child(Runs runs, ArrayData& out, const InChild& in_child) {
  std::vector<Run> parts;
  parts.reserve(runs.size());
  for (const Run& run : runs) {
    if (Run part = in_child(run); part.count > 0) parts.push_back(std::move(part));
  }
  const TypePtr& type = out.type->field(static_cast<int>(out.child_data.size()))->type();
  out.child_data.push_back(gather(type, parts)->data());
}

// Fills in all but the validity, or returns false if the layout is not one of those here.
bool gather_values(Runs runs, ArrayData& out) {
  switch (out.type->id()) {
    case Type::BOOL:
      out.buffers.push_back(gather_bits(runs, out.length, 1));
      return true;
    case Type::STRING:
    case Type::BINARY:
      gather_binary<int32_t>(runs, out);
      return true;
    case Type::LARGE_STRING:
    case Type::LARGE_BINARY:
      gather_binary<int64_t>(runs, out);
      return true;
    case Type::LIST:
    case Type::MAP:
      gather_offsets<int32_t>(runs, out);
      gather_child(runs, out, items_of<int32_t>);
      return true;
    case Type::LARGE_LIST:
      gather_offsets<int64_t>(runs, out);
      gather_child(runs, out, items_of<int64_t>);
      return true;
    case Type::FIXED_SIZE_LIST:
      gather_child(runs, out, fixed_items_of);
      return true;
    case Type::STRUCT:
      for (size_t child = 0; child < out.type->fields().size(); ++child) {
        gather_child(runs, out, [child](const Run& run) {
          return child_run(run, child, start_of(run), run.count);
        });
      }
      return true;
    default:
      if (!has_whole_bytes(*out.type)) return false;
      const int64_t width = out.type->byte_width();
      out.buffers.push_back(gather_bytes(runs, out.length * width, [width](const Run& run) {
        return std::string_view(run.data->buffers[1]->data_as<char>() + start_of(run) * width,
                                static_cast<size_t>(run.count * width));
      }));
      return true;
  }
}

std::shared_ptr<arrow::Array> share(const Run& run) {
  return arrow::MakeArray(run.data->Slice(run.first, run.count));
}

}  // namespace

std::shared_ptr<arrow::Array> gather(const TypePtr& type, Runs runs) {
  if (runs.empty()) return check(arrow::MakeEmptyArray(type));
  if (runs.size() == 1) return share(runs.front());
  int64_t rows = 0;
  bool has_nulls = false;
  for (const Run& run : runs) {
    rows += run.count;
    has_nulls |= run.data->MayHaveNulls();
  }
  const auto out = ArrayData::Make(type, rows, {nullptr}, 0);
  if (gather_values(runs, *out)) {
    if (has_nulls) {
      out->buffers[0] = gather_bits(runs, rows, 0);
      out->null_count = arrow::kUnknownNullCount;
    }
    return arrow::MakeArray(out);
  }
  arrow::ArrayVector parts;
  for (const Run& run : runs) parts.push_back(share(run));
  return check(arrow::Concatenate(parts));
}

int64_t byte_size_of(const Run& run) {
  if (run.count == 0) return 0;
  const arrow::DataType& type = *run.data->type;
  switch (type.id()) {
    case Type::STRING:
    case Type::BINARY:
      return 4 * run.count + std::ssize(bytes_in<int32_t>(run));
    case Type::LARGE_STRING:
    case Type::LARGE_BINARY:
      return 8 * run.count + std::ssize(bytes_in<int64_t>(run));
    case Type::LIST:
    case Type::MAP:
      return 4 * run.count + byte_size_of(items_of<int32_t>(run));
    case Type::LARGE_LIST:
      return 8 * run.count + byte_size_of(items_of<int64_t>(run));
    case Type::FIXED_SIZE_LIST:
      return byte_size_of(fixed_items_of(run));
    case Type::STRUCT: {
      int64_t size = 0;
      for (size_t child = 0; child < type.fields().size(); ++child) {
        size += byte_size_of(child_run(run, child, start_of(run), run.count));
      }
      return size;
    }
    default:
      if (has_whole_bytes(type)) return run.count * type.byte_width();
      if (type.id() == Type::BOOL) return run.count;
      return run.count * (arrow::util::TotalBufferSize(*run.data) / run.data->length + 1);
  }
}

}  // namespace feedmill
