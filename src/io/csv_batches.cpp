#include <arrow/array/data.h>
#include <arrow/record_batch.h>
#include <arrow/type.h>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include "base/fail.h"
#include "base/utf8.h"
#include "io/csv_column.h"
#include "io/csv_header.h"
#include "io/text_chunker.h"

namespace feedmill {
namespace {

using Kind = CsvRecord::Kind;

constexpr size_t kLongestQuotation = 60;

// The start of a text, for a message.
std::string_view excerpt(std::string_view text) {
  size_t size = std::min({text.size(), text.find_first_of("\r\n"), kLongestQuotation});
  while (size < text.size() && is_continuation(text[size])) ++size;
  return text.substr(0, size);
}

FieldPtr text_field(const std::string& name) { return arrow::field(name, arrow::large_utf8()); }

// The rows of a chunk, all of one width. Each thread reuses its own.
struct Rows {
  CsvScanner scanner;
  Buffer<CsvField> fields;
  Buffer<uint32_t> starts;
};

// Not inlined, or the thread's storage would be looked up at each use.
[[gnu::noinline]] Rows& thread_rows() {
  thread_local Rows rows;
  return rows;
}

class CsvReader final : public BatchReader, TextChunker {
 public:
  CsvReader(const DataFile& file, const CsvOptions& options, bool has_features,
            const BatchContext& context)
      : TextChunker(file, options.decoding),
        options_(options),
        has_features_(has_features),
        context_(context),
        dialect_(options.dialect),
        records_above_header_(options.header.value_or(0)) {}

  bool read(BatchChunk& chunk) override {
    identity = cut_chunk(chunk);
    settle_delimiter(bytes_of(chunk.bytes));
    chunk.skipped.clear();
    if (!select_records(chunk) && !identity) identity = finish_file();
    if (!header_) chunk.bytes.clear();

    Key context("csv");
    context.text(dialect_.delimiter).text(bytes_of(chunk.skipped));
    if (header_) {
      context.number(static_cast<int64_t>(header_->width));
      for (const CsvHeader::Column& column : header_->columns) {
        context.text(column.name).number(static_cast<int64_t>(column.position));
      }
    }
    chunk.context = context.finish();
    return !identity;
  }

  BatchPtr parse(const BatchChunk& chunk, const SchemaPtr& schema) const override {
    if (chunk.bytes.empty()) return nullptr;
    split_into_rows(chunk);
    const Rows& rows = thread_rows();
    const auto fail_in_row = [&](auto row, std::string_view problem) {
      fail_at(chunk.position + rows.starts[static_cast<size_t>(row)], problem);
    };
    TypeNotes notes;
    arrow::FieldVector fields;
    arrow::ArrayDataVector arrays;
    for (const auto& [name, position] : header_->columns) {
      const FieldPtr wanted = schema ? schema->GetFieldByName(name) : nullptr;
      if (schema && !wanted) continue;
      CsvColumn column(rows.fields, header_->width, position, name, options_.spelling,
                       context_.pool);
      arrays.push_back(wanted ? column.read_for(*wanted) : column.guess(notes));
      if (!arrays.back()) {
        fail_in_row(column.bad_row(), fmt::format("'{}' in the column '{}' is not of the type {}",
                                                  excerpt(column.at(column.bad_row()).text()), name,
                                                  wanted->type()->ToString()));
      }
      const bool is_as_wanted = wanted && wanted->type()->Equals(arrays.back()->type);
      fields.push_back(is_as_wanted ? wanted : arrow::field(name, arrays.back()->type));
    }
    if (has_features_ && std::ssize(fields) < schema->num_fields()) fail_for_columns(*schema);
    return conform_rows(arrow::RecordBatch::Make(notes.attach_to(std::move(fields)),
                                                 std::ssize(rows.starts), std::move(arrays)),
                        schema, fail_in_row);
  }

 private:
  size_t chunk_size(uint64_t position) const override { return batch_size_at(position); }

  std::optional<Cut> find_cut(std::string_view text, size_t /*earliest*/) override {
    settle_delimiter(text);
    const std::optional<size_t> start = find_last_csv_record(text, dialect_);
    return start ? std::optional(Cut{*start}) : std::nullopt;
  }

  void settle_delimiter(std::string_view start) {
    if (dialect_.delimiter.empty()) dialect_.delimiter = detect_delimiter(start, options_);
  }

  bool is_ignored(const CsvRecord& record) const {
    return record.kind == Kind::kComment ||
           (record.kind == Kind::kBlank && options_.skip_blank_lines);
  }

  // Empty fields past the last column are only trailing delimiters.
  bool is_bad(const CsvRecord& record, std::span<const CsvField> fields) const {
    if (record.kind == Kind::kOpenQuote || record.kind == Kind::kTextAfterQuote) return true;
    return header_ && record.field_count > header_->width &&
           std::ranges::any_of(fields.last(record.field_count - header_->width), &CsvField::size);
  }

  std::string explain(const CsvRecord& record) const {
    if (record.kind != Kind::kOpenQuote && record.kind != Kind::kTextAfterQuote) {
      return fmt::format(
          "the row has {} fields and not {}; check delimiter=, pass over lines above the header "
          "with skiprows=, or over such rows with on_bad_lines='skip'",
          record.field_count, header_->width);
    }
    return fmt::format(
        "{}; if quote marks are plain text in this file, say so with quoting=csv.QUOTE_NONE, or if "
        "they are escaped, with escapechar=",
        record.kind == Kind::kOpenQuote ? "a quote is never closed"
                                        : "text follows a closing quote mark");
  }

  // What depends on a record's place in the file: the header, `skiprows` and `nrows`. Returns
  // whether any later row is wanted.
  bool select_records(BatchChunk& chunk) {
    const auto is_settled = [&] {
      return header_ && !options_.nrows &&
             options_.skiprows.lower_bound(records_) == options_.skiprows.end();
    };
    if (is_settled()) return true;
    const std::string_view text = checked_text(chunk);
    Rows& rows = thread_rows();
    rows.scanner.start(text, dialect_);
    while (!rows.scanner.at_end() && !is_settled()) {
      rows.fields.clear();
      const CsvRecord record = rows.scanner.next(rows.fields);
      const int64_t number = records_++;
      const bool is_skipped = number < options_.skip_first || options_.skiprows.contains(number) ||
                              (number == 0 && declared_delimiter(text));
      if (!is_skipped && is_ignored(record)) continue;
      if (is_skipped || (!header_ && !take_first_row(record, chunk.position))) {
        chunk.skipped.push_back(record.start);
      } else if (options_.nrows && rows_ == *options_.nrows) {
        // One record is kept, so that a file of which no row is wanted still has its columns.
        chunk.skipped.push_back(record.start);
        chunk.bytes.resize(rows.scanner.position());
        return false;
      } else if (!is_bad(record, rows.fields)) {
        ++rows_;
      }
    }
    return true;
  }

  // Takes a record from before the columns are known, and returns whether it is a row.
  bool take_first_row(const CsvRecord& record, uint64_t chunk_position) {
    if (records_above_header_-- > 0) return false;
    const Rows& rows = thread_rows();
    const uint64_t position = chunk_position + record.start;
    if (options_.header && is_bad(record, rows.fields)) fail_at(position, explain(record));
    try {
      header_.emplace(rows.fields, options_);
    } catch (const std::invalid_argument& problem) {
      fail_at(position, problem.what());
    }
    return !options_.header;
  }

  void split_into_rows(const BatchChunk& chunk) const {
    const std::string_view text = checked_text(chunk);
    auto& [scanner, fields, starts] = thread_rows();
    fields.clear();
    starts.clear();
    auto skipped = chunk.skipped.begin();
    for (scanner.start(text, dialect_); !scanner.at_end();
         fields.resize(starts.size() * header_->width)) {
      const CsvRecord record = scanner.next(fields);
      if (skipped != chunk.skipped.end() && *skipped == record.start) {
        ++skipped;
        continue;
      }
      if (record.kind != Kind::kFields || record.field_count != header_->width) [[unlikely]] {
        if (is_ignored(record)) continue;
        if (is_bad(record, fields)) {
          pass_over(record, text, chunk.position);
          continue;
        }
        for (size_t count = record.field_count; count < header_->width; ++count)
          fields.push_back({});
      }
      starts.push_back(static_cast<uint32_t>(record.start));
    }
  }

  void pass_over(const CsvRecord& record, std::string_view text, uint64_t chunk_position) const {
    const std::string_view line =
        text.substr(record.start, thread_rows().scanner.position() - record.start);
    // A stray quote mark may have swallowed any number of good rows.
    const bool hides_rows = record.kind == Kind::kOpenQuote ||
                            (record.kind == Kind::kTextAfterQuote &&
                             line.find_first_of("\r\n") < line.find_last_not_of("\r\n"));
    if (options_.on_bad_lines == OnBadInput::kError || hides_rows) {
      fail_at(chunk_position + record.start, explain(record));
    }
    if (options_.on_bad_lines == OnBadInput::kWarn) {
      context_.warn(
          fmt::format("{}: passed over the bad line '{}'", file().path.string(), excerpt(line)));
    }
  }

  [[noreturn]] void fail_for_columns(const arrow::Schema& features) const {
    std::vector<std::string_view> names;
    for (const CsvHeader::Column& column : header_->columns) names.push_back(column.name);
    fail(ErrorKind::kBadData, "{}: the features have the columns [{}], but the file has [{}]",
         file().path.string(), fmt::join(features.field_names(), ", "), fmt::join(names, ", "));
  }

  const CsvOptions& options_;
  const bool has_features_;
  const BatchContext& context_;
  // Both are settled before the first chunk with any text leaves read().
  CsvDialect dialect_;
  std::optional<CsvHeader> header_;
  int64_t records_above_header_;
  int64_t records_ = 0;
  int64_t rows_ = 0;
};

class CsvFormat final : public BatchFormat {
 public:
  CsvFormat(CsvOptions options, SchemaPtr features)
      : BatchFormat(std::move(features)), options_(std::move(options)) {
    options_.decoding.keeps_line_ends = true;
  }

  Recipe recipe() const override {
    Recipe recipe = text_recipe("load csv", 1, options_.decoding);
    const auto add = [&](std::string_view name, const auto&... values) {
      std::string shown;
      (fmt::format_to(std::back_inserter(shown), "{};", values), ...);
      recipe.add(name, shown);
    };
    const auto shown = [](std::optional<char> byte) { return byte ? std::string(1, *byte) : ""; };
    const auto& [delimiter, splits_at_blanks, quotechar, escapechar, comment, lineterminator,
                 doublequote, skipinitialspace] = options_.dialect;
    add("delimiter", delimiter, splits_at_blanks, skipinitialspace);
    add("quotechar", shown(quotechar), doublequote);
    add("escapechar", shown(escapechar));
    add("comment", shown(comment));
    add("lineterminator", shown(lineterminator));
    const auto& [na_values, column_na_values, keep_default_na, true_values, false_values, decimal,
                 thousands] = options_.spelling;
    add("na_values", na_values, column_na_values, keep_default_na);
    add("true_values", true_values);
    add("false_values", false_values);
    add("decimal", decimal, shown(thousands));
    add("header", options_.header.value_or(-1), options_.header_is_assumed);
    add("names", options_.names);
    add("usecols", options_.used_names, options_.used_positions);
    add("skiprows", options_.skip_first, options_.skiprows, options_.skip_blank_lines);
    add("nrows", options_.nrows.value_or(-1));
    add("on_bad_lines", static_cast<int>(options_.on_bad_lines));
    return recipe;
  }

  BatchReaders open(const DataFile& file, const BatchContext& context) const override {
    BatchReaders readers;
    readers.push_back(std::make_unique<CsvReader>(file, options_, features() != nullptr, context));
    return readers;
  }

  SchemaPtr unify(std::span<const SchemaPtr> schemas) const override {
    std::vector<SchemaPtr> guesses;
    for (const SchemaPtr& schema : schemas) {
      const TypeNotes notes({&schema, 1});
      arrow::FieldVector fields = schema->fields();
      for (FieldPtr& field : fields) {
        if (notes.has(TypeNotes::kNoValue, "/" + field->name()))
          field = field->WithType(arrow::null());
      }
      guesses.push_back(notes.attach_to(std::move(fields)));
    }
    const TypeNotes notes(schemas);
    arrow::FieldVector fields = widen_guesses(guesses, {text_field});
    for (FieldPtr& field : fields) {
      if (field->type()->id() != arrow::Type::NA) continue;
      const bool has_words = notes.has(TypeNotes::kWord, "/" + field->name());
      field = has_words ? text_field(field->name()) : field->WithType(arrow::float64());
    }
    return arrow::schema(std::move(fields));
  }

 private:
  CsvOptions options_;
};

}  // namespace

std::unique_ptr<BatchFormat> csv_format(CsvOptions options, SchemaPtr features) {
  if (std::set(options.names.begin(), options.names.end()).size() < options.names.size()) {
    fail(ErrorKind::kInvalidArgument, "a name stands twice among the columns [{}]",
         fmt::join(options.names, ", "));
  }
  const CsvDialect& dialect = options.dialect;
  std::string special = dialect.delimiter.substr(0, 1) + (dialect.lineterminator ? "" : "\r\n");
  for (const auto byte :
       {dialect.quotechar, dialect.escapechar, dialect.comment, dialect.lineterminator}) {
    if (byte) special += *byte;
  }
  if (std::set(special.begin(), special.end()).size() < special.size()) {
    fail(ErrorKind::kInvalidArgument,
         "delimiter, quotechar, escapechar, comment and the line end must all differ");
  }
  return std::make_unique<CsvFormat>(std::move(options), std::move(features));
}

}  // namespace feedmill
