#include <arrow/record_batch.h>
#include <arrow/type.h>
#include <arrow/util/string.h>

#include <set>

#include "base/fail.h"
#include "base/job.h"
#include "io/formats.h"
#include "io/json_column.h"
#include "io/json_records.h"
#include "io/text_chunker.h"

namespace feedmill {
namespace {

constexpr size_t kNowhere = std::string_view::npos;
constexpr size_t kMaxCells = size_t{1} << 27;  // Of a chunk, mostly nulls if it has so many.

enum Layout : uint8_t {
  kLines,        // Objects, one after another.
  kWholeFile,    // The same, but a lone object may be one of like records.
  kItems,        // Those of an array.
  kFieldObject,  // The value of `field`: columns, or like records.
};

bool is_named_for_lines(const Path& path) {
  const Path plain = has_compressed_extension(path) ? path.stem() : path;
  const std::string extension = arrow::internal::AsciiToLower(plain.extension().native());
  return extension == ".jsonl" || extension == ".ndjson";
}

// What the values of one object have in common.
struct ObjectShape {
  explicit ObjectShape(std::string_view text) {
    json::document document = iterate_record(text);
    std::set<std::string_view> first_keys;
    for (auto entry : document.get_object()) {
      if (entries++ == 0) first_key = entry.unescaped_key().value();
      json::value value = entry.value();
      has_columns &= value.raw_json_token().starts_with('[');
      has_records &= value.raw_json_token().starts_with('{');
      if (has_records) has_records = is_like_record(value.get_object(), first_keys);
      if (!has_columns && !has_records) return;
    }
  }

  // A record may lack some keys of the first, or add some. Numbers as keys make a map.
  bool is_like_record(json::object record, std::set<std::string_view>& first_keys) {
    size_t count = 0;
    size_t shared = 0;
    bool has_name = false;
    for (auto field : record) {
      const std::string_view key = field.unescaped_key();
      if (entries == 1) first_keys.insert(key);
      if (key == key_column) key_column = '_' + key_column;
      has_name |= key.find_first_not_of("0123456789") != kNowhere;
      shared += first_keys.contains(key) ? 1 : 0;
      ++count;
    }
    return has_name && 2 * shared > std::min(count, first_keys.size());
  }

  size_t entries = 0;
  bool has_columns = true;
  bool has_records = true;
  std::string first_key;
  std::string key_column = "key";  // A name that no record uses.
};

// Parses one chunk.
class RowParser {
 public:
  RowParser(const TextChunker& file, const JsonOptions& options, const SchemaPtr& features,
            const BatchChunk& chunk, const SchemaPtr& schema, arrow::MemoryPool* pool)
      : file_(file),
        options_(options),
        features_(features),
        chunk_(chunk),
        text_(bytes_of(chunk.bytes)),
        schema_(schema),
        shared_{pool, options.field || !options.allows_mixed_types},
        records_(shared_, schema) {}

  BatchPtr run() {
    add_all();
    while (std::exchange(shared_.is_stale, false)) {
      records_.clear();
      starts_.clear();
      add_all();
    }
    if (records_.size() == 0 && records_.field_count() == 0) return nullptr;
    return conform_rows(records_.finish_records(), schema_,
                        [&](int64_t row, std::string_view problem) {
                          fail_at(starts_[static_cast<size_t>(row)], problem);
                        });
  }

 private:
  [[noreturn]] void fail_at(const char* place, std::string_view problem) const {
    file_.fail_at(chunk_.position + static_cast<size_t>(place - text_.data()), problem);
  }

  void add_all() {
    const bool has_items = chunk_.layout == kItems;
    for (size_t start = 0; (start = text_.find_first_not_of(kJsonSpace, start)) < text_.size();) {
      const std::string_view rest = text_.substr(start);
      const std::string_view record = rest.substr(
          0, has_items ? rest.find(ArrayUnwrapper::kItemEnd) : find_first_record_end(rest));
      start += record.size() + 1;
      place_ = record.data();
      try {
        if (has_items) {
          add_item(record);
        } else if (chunk_.layout == kLines || records_.size() > 0 || start < text_.size() ||
                   !add_table(record)) {
          add_objects(record);
        }
      } catch (const simdjson::simdjson_error& error) {
        blame(record, BadRecord(error).what());
      } catch (const BadRecord& problem) {
        fail_at(place_, problem.what());
      }
    }
  }

  // A broken line that follows a good one was taken for a part of it.
  [[noreturn]] void blame(std::string_view record, std::string_view problem) const {
    const size_t line_end = record.find('\n');
    const size_t next_line = record.find_first_not_of(kJsonSpace, line_end);
    if (place_ == record.data() && chunk_.layout != kItems && next_line != kNowhere &&
        find_object_end(record) <= line_end) {
      try {
        json::document first = iterate_record(record.substr(0, line_end));
        validate(first.get_value(), 0);
      } catch (const simdjson::simdjson_error&) {
        fail_at(place_, problem);
      }
      fail_at(&record[next_line], "broken JSON: the line does not start an object");
    }
    fail_at(place_, problem);
  }

  void end_row() {
    starts_.push_back(place_);
    if (starts_.size() % 1024 != 0) return;
    check_cancelled();
    if (starts_.size() * records_.field_count() > std::max(kMaxCells, text_.size())) {
      throw BadRecord(fmt::format("the records have {} different keys, too many for columns",
                                  records_.field_count()));
    }
  }

  // Returns what follows the object.
  std::string_view add_object(std::string_view text) {
    json::document document = iterate_record(text);
    records_.add_record(document.get_object());
    end_row();
    const char* next = nullptr;
    if (document.current_location().get(next) != simdjson::SUCCESS) return {};
    return text.substr(static_cast<size_t>(next - text.data()));
  }

  // There is more than one if no newline parts them.
  void add_objects(std::string_view text) {
    for (text = add_object(text); !text.empty();) {
      place_ = text.data();
      if (!text.starts_with('{')) throw simdjson::simdjson_error(simdjson::TRAILING_CONTENT);
      const size_t end = find_object_end(text);
      add_object(text.substr(0, end));
      text.remove_prefix(std::min(text.size(), text.find_first_not_of(kJsonSpace, end)));
    }
  }

  void add_item(std::string_view item) {
    if (item.empty()) return;  // Of an empty array.
    if (item.starts_with('{')) {
      if (!add_object(item).empty()) throw simdjson::simdjson_error(simdjson::TAPE_ERROR);
      return;
    }
    // The parser gives no value for a document that is a scalar.
    wrapped_.reserve(item.size() + 2 + kPadding);
    wrapped_.assign(1, '[').append(item).append(1, ']');
    json::document document = iterate_record(wrapped_);
    for (auto element : document.get_array()) {
      if (options_.field && item.starts_with('[')) {
        for (int position = 0; auto cell : element.get_array()) {
          records_.set_field(std::to_string(position++), records_.size(), cell.value());
        }
      } else if (!element.is_null().value()) {
        const bool is_named = features_ && features_->num_fields() == 1;
        records_.set_field(is_named ? features_->field(0)->name() : "text", records_.size(),
                           element.value());
      }
    }
    check_at_end(document);
    records_.add_empty_record();
    end_row();
  }

  // Returns false if the object is not a table, and so is one row.
  bool add_table(std::string_view text) {
    if (text.find_first_not_of(kJsonSpace, find_object_end(text)) != kNowhere) return false;
    const ObjectShape shape(text);
    if (chunk_.layout == kWholeFile) {
      const bool is_named = features_ && features_->GetFieldIndex(shape.first_key) >= 0;
      if (!shape.has_records || shape.entries < 2 || is_named) return false;
    } else if (!shape.has_records && !shape.has_columns) {
      throw BadRecord(fmt::format(
          "the field '{}' holds no list of rows, object of lists or object of like records",
          *options_.field));
    }
    json::document document = iterate_record(text);
    for (bool is_first = true; auto entry : document.get_object()) {
      place_ = entry.key().value().raw();
      const std::string_view key = entry.unescaped_key();
      if (!shape.has_records) {
        add_column(key, entry.value().get_array(), std::exchange(is_first, false));
        continue;
      }
      if (!features_ || features_->GetFieldIndex(shape.key_column) >= 0) {
        records_.set_field(shape.key_column, records_.size(), key);
      }
      records_.add_record(entry.value().get_object());
      end_row();
    }
    return true;
  }

  void add_column(std::string_view name, json::array values, bool is_first) {
    int64_t row = 0;
    for (auto value : values) {
      records_.set_field(name, row++, value.value());
      if (!is_first) continue;
      records_.add_empty_record();
      end_row();
    }
    if (row != records_.size()) {
      throw BadRecord(fmt::format("the column '{}' has {} values, and the first {}", name, row,
                                  records_.size()));
    }
  }

  const TextChunker& file_;
  const JsonOptions& options_;
  const SchemaPtr& features_;
  const BatchChunk& chunk_;
  const std::string_view text_;
  const SchemaPtr& schema_;
  JsonColumn::Shared shared_;
  JsonColumn records_;
  const char* place_ = nullptr;      // Of the row that is being added.
  std::vector<const char*> starts_;  // Of each row.
  std::string wrapped_;
};

class JsonBatchReader final : public BatchReader, TextChunker {
 public:
  JsonBatchReader(const DataFile& file, const JsonOptions& options, const SchemaPtr& features,
                  arrow::MemoryPool* pool)
      : TextChunker(file, options.decoding), options_(options), features_(features), pool_(pool) {
    if (options.field) field_.emplace(*options.field);
  }

  bool read(BatchChunk& chunk) override {
    identity = cut_chunk(chunk);
    const bool is_whole = identity && chunk.position == 0 && !is_named_for_lines(file().path);
    chunk.layout = array_.has_array() ? kItems
                   : field_           ? kFieldObject
                   : is_whole         ? kWholeFile
                                      : kLines;
    chunk.context = Key("json").number(chunk.layout).finish();
    return !identity;
  }

  BatchPtr parse(const BatchChunk& chunk, const SchemaPtr& schema) const override {
    checked_text(chunk);
    return RowParser(*this, options_, features_, chunk, schema, pool_).run();
  }

 private:
  size_t chunk_size(uint64_t position) const override { return batch_size_at(position); }

  void on_text(std::span<char> text, uint64_t position) override {
    const auto check_accepted = [&](std::optional<size_t> offset, std::string_view expected) {
      if (!offset) return;
      if (static_cast<uint8_t>(text[*offset]) >= 0xFE) fail_encoding_at(position + *offset);
      fail_at(position + *offset, fmt::format("broken JSON: expected {}", expected));
    };
    if (field_)
      check_accepted(field_->feed(text), "one object, with a list or an object under field=");
    check_accepted(array_.feed(text), "objects, one to a line or in one array");
  }

  void on_end(uint64_t position) override {
    if (array_.is_open()) fail_at(position, "broken JSON: the array of records is cut off");
    if (!field_ || position == 0) return;
    if (field_->is_open()) fail_at(position, "broken JSON: the object is cut off");
    if (!field_->has_found()) {
      fail(ErrorKind::kBadData, "{}: no field '{}' among [{}]", file().path.string(),
           *options_.field, field_->other_keys());
    }
  }

  std::optional<Cut> find_cut(std::string_view text, size_t earliest) override {
    if (field_ && text.find_first_not_of(' ') == kNowhere) return Cut{text.size()};
    if (array_.has_array()) {
      const size_t found = text.substr(earliest).rfind(ArrayUnwrapper::kItemEnd);
      return found != kNowhere ? std::optional(Cut{earliest + found + 1}) : std::nullopt;
    }
    const std::optional<size_t> end = find_last_record_end(text, earliest);
    return end ? std::optional(Cut{*end}) : std::nullopt;
  }

  const JsonOptions& options_;
  const SchemaPtr& features_;
  arrow::MemoryPool* pool_;
  std::optional<FieldIsolator> field_;
  ArrayUnwrapper array_{true};
};

class JsonFormat final : public BatchFormat {
 public:
  JsonFormat(JsonOptions options, SchemaPtr features)
      : BatchFormat(std::move(features)), options_(std::move(options)) {}

  Recipe recipe() const override {
    Recipe recipe = text_recipe("load json", 1, options_.decoding);
    if (options_.field) recipe.add("field", *options_.field);
    return recipe.add("on_mixed_types", options_.allows_mixed_types ? "use_json" : "None");
  }

  std::string_view name_hint(const Path& path) const override {
    return is_named_for_lines(path) ? "lines" : "";
  }

  BatchReaders open(const DataFile& file, const BatchContext& context) const override {
    BatchReaders readers;
    readers.push_back(std::make_unique<JsonBatchReader>(file, options_, features(), context.pool));
    return readers;
  }

  SchemaPtr unify(std::span<const SchemaPtr> schemas) const override {
    arrow::FieldVector fields =
        widen_guesses(schemas, {json_field, options_.field || !options_.allows_mixed_types});
    for (FieldPtr& field : fields) field = settle(field, field->name());
    return arrow::schema(std::move(fields));
  }

 private:
  // Objects that never have a key make no struct, as Parquet could not store it.
  FieldPtr settle(const FieldPtr& field, const std::string& column) const {
    if (!options_.allows_mixed_types && feature_kind(*field) == "Json") {
      fail(ErrorKind::kBadData,
           "the column '{}' has values of several types; keep them with on_mixed_types='use_json'",
           column);
    }
    arrow::FieldVector children = field->type()->fields();
    for (FieldPtr& child : children) child = settle(child, column);
    if (field->type()->id() == arrow::Type::LIST)
      return field->WithType(arrow::list(children.front()));
    if (field->type()->id() != arrow::Type::STRUCT) return field;
    return children.empty() ? json_field(field->name()) : field->WithType(arrow::struct_(children));
  }

  JsonOptions options_;
};

}  // namespace

std::unique_ptr<BatchFormat> json_format(JsonOptions options, SchemaPtr features) {
  return std::make_unique<JsonFormat>(std::move(options), std::move(features));
}

}  // namespace feedmill
