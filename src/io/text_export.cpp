#include <arrow/array/array_nested.h>
#include <arrow/buffer.h>
#include <arrow/io/compressed.h>
#include <arrow/io/memory.h>
#include <arrow/record_batch.h>
#include <arrow/util/compression.h>

#include "base/arrow_status.h"
#include "base/fail.h"
#include "base/pool.h"
#include "base/turns.h"
#include "io/exports.h"
#include "io/value_text.h"

namespace feedmill {
namespace {

using namespace std::string_view_literals;

constexpr int64_t kUnitSize = kMiB;
constexpr int kGzipLevel = 6;

// Text as it goes to the file. Each piece is a whole member, and members may follow one another.
class Piece {
 public:
  Piece(std::string_view text, const std::string& compression) : bytes_(text) {
    if (compression.empty()) return;
    const auto type = check(arrow::util::Codec::GetCompressionType(compression));
    const auto codec = check(arrow::util::Codec::Create(
        type,
        type == arrow::Compression::GZIP ? kGzipLevel : arrow::util::kUseDefaultCompressionLevel));
    const auto memory = check(arrow::io::BufferOutputStream::Create());
    const auto stream = check(arrow::io::CompressedOutputStream::Make(codec.get(), memory));
    check(stream->Write(text));
    check(stream->Close());
    compressed_ = check(memory->Finish());
    bytes_ = static_cast<std::string_view>(*compressed_);
  }

  std::string_view bytes() const { return bytes_; }

 private:
  std::string_view bytes_;
  std::shared_ptr<arrow::Buffer> compressed_;
};

using WriteRows =
    std::function<void(const arrow::RecordBatch& rows, bool is_first, TextBuffer& out)>;

int64_t write_rows(const Table& table, const TextOutput& output, std::string_view opening,
                   const WriteRows& write, std::string_view closing) {
  if (table.num_rows() == 0) return write_text(std::string(opening).append(closing), output);
  const std::vector<int64_t> starts = table.cut_into_units(kUnitSize);
  const size_t units = starts.size() - 1;
  Pool<TextBuffer> buffers;
  Turns turns;
  int64_t size = 0;
  Job job("Exporting", "rows", static_cast<uint64_t>(table.num_rows()));
  job.for_each(units, [&](size_t unit) {
    const int64_t count = starts[unit + 1] - starts[unit];
    const auto text = buffers.borrow();
    text->assign(unit == 0 ? opening : "");
    write(*table.slice(starts[unit], count), unit == 0, *text);
    text->append(unit + 1 == units ? closing : "");
    const Piece piece({text->data(), text->size()}, output.compression);
    turns.take(unit, [&] {
      output.sink(piece.bytes());
      size += std::ssize(*text);
    });
    job.advance(static_cast<uint64_t>(count));
  });
  return size;
}

// Ends the cells of a CSV file: puts those in quotes that would be misread without.
class CellQuoter {
 public:
  CellQuoter(const CsvStyle& style, bool single_column)
      : style_(style), single_column_(single_column) {}

  // The cell is what `out` holds from `start`.
  void finish(size_t start, bool is_null, TextBuffer& out) const {
    const std::string_view cell(out.data() + start, out.size() - start);
    const char separator = style_.separator;
    const char quote = style_.quote;
    uint8_t special = 0;  // With no early exit, so that the loop is vectorized.
    for (const char letter : cell) {
      special |= (letter == separator) | (letter == quote) | (letter == '\n') | (letter == '\r');
    }
    const bool looks_null = !is_null && cell == style_.null;
    const bool is_blank_line = single_column_ && cell.find_first_not_of(" \t") == cell.npos;
    if (special != 0 || looks_null || is_blank_line) enclose(start, out);
  }

 private:
  void enclose(size_t start, TextBuffer& out) const {
    const size_t size = out.size() - start;
    const char quote = style_.quote;
    size_t doubled = 0;
    if (size > 0 && std::memchr(&out[start], quote, size) != nullptr) {
      doubled = static_cast<size_t>(std::count(&out[start], out.end(), quote));
    }
    out.resize(out.size() + doubled + 2);
    char* cell = &out[start];
    char* to = out.end();
    *--to = quote;
    size_t left = size;
    while (to - 1 > cell + left) {  // Until no quote is left to double.
      *--to = cell[--left];
      if (*to == quote) *--to = quote;
    }
    std::memmove(cell + 1, cell, left);
    *cell = quote;
  }

  const CsvStyle& style_;
  bool single_column_;
};

}  // namespace

int64_t write_text(std::string_view text, const TextOutput& output) {
  output.sink(Piece(text, output.compression).bytes());
  return std::ssize(text);
}

int64_t write_json(const Table& table, const TextOutput& output, const JsonStyle& style) {
  if (style.indent < 0) fail(ErrorKind::kInvalidArgument, "indent must not be negative");
  const bool indented = style.indent > 0;
  const auto write = [&](const arrow::RecordBatch& batch, bool is_first, TextBuffer& out) {
    const auto records = check(batch.ToStructArray());
    const WriteValue write_record =
        json_writer(arrow::Field("", records->type()), records, style.ascii);
    const std::string margin =
        indented && !style.lines ? '\n' + std::string(style.indent, ' ') : "";
    TextBuffer compact;
    for (int64_t row = 0; row < batch.num_rows(); ++row) {
      if (!style.lines && (row > 0 || !is_first)) out.push_back(',');
      if (indented) {
        compact.clear();
        write_record(row, compact);
        out.append(margin);
        append_indented({compact.data(), compact.size()}, style.indent, style.lines ? 0 : 1, out);
      } else {
        write_record(row, out);
      }
      if (style.lines) out.push_back('\n');
    }
  };
  if (style.lines) return write_rows(table, output, "", write, "");
  return write_rows(table, output, "[", write, indented ? "\n]\n" : "]\n");
}

int64_t write_csv(const Table& table, const TextOutput& output, const CsvStyle& style) {
  const size_t columns = table.columns().size();
  if (!style.header.empty() && style.header.size() != columns) {
    fail(ErrorKind::kInvalidArgument, "the header has {} names for {} columns", style.header.size(),
         columns);
  }
  if (style.separator == style.quote || style.separator == '\n' || style.separator == '\r') {
    fail(ErrorKind::kInvalidArgument, "the separator must not be the quote or a line break");
  }
  const CellQuoter quoter(style, columns == 1);
  const auto end_cell = [&](size_t column, size_t start, bool is_null, TextBuffer& out) {
    quoter.finish(start, is_null, out);
    column + 1 < columns ? out.push_back(style.separator) : out.append(style.line_end);
  };

  TextBuffer header;
  for (size_t column = 0; column < style.header.size(); ++column) {
    const size_t start = header.size();
    header.append(style.header[column]);
    end_cell(column, start, true, header);
  }
  const auto write = [&](const arrow::RecordBatch& batch, bool /*is_first*/, TextBuffer& out) {
    const arrow::ArrayVector& arrays = batch.columns();
    std::vector<WriteValue> writers;
    writers.reserve(columns);
    for (size_t column = 0; column < columns; ++column) {
      writers.push_back(plain_writer(*batch.schema()->fields()[column], arrays[column]));
    }
    for (int64_t row = 0; row < batch.num_rows(); ++row) {
      for (size_t column = 0; column < columns; ++column) {
        const size_t start = out.size();
        const bool is_null = arrays[column]->IsNull(row);
        is_null ? out.append(style.null) : writers[column](row, out);
        end_cell(column, start, is_null, out);
      }
    }
  };
  return write_rows(table, output, {header.data(), header.size()}, write, ""sv);
}

}  // namespace feedmill
