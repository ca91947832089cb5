#include <fmt/format.h>

#include "io/chunked_text_reader.h"
#include "io/json_parsing.h"
#include "io/json_records.h"

namespace feedmill {
namespace {

constexpr size_t kMaxListedFields = 20;

// Takes the text out of one record after another. Results last until the next call.
class RecordParser {
 public:
  explicit RecordParser(const DocumentOptions& options) : options_(options) {}

  /// `record` is padded. Empty if the record is to be passed over.
  std::optional<std::string_view> text_of(std::string_view record) {
    try {
      const std::optional<std::string_view> text = find_text(record);
      if (!text && !options_.skip_null) throw BadRecord(explain_absence(record));
      return text;
    } catch (const simdjson::simdjson_error& error) {
      throw BadRecord(error);
    }
  }

 private:
  std::optional<std::string_view> find_text(std::string_view record) {
    std::optional<std::string_view> text;
    json::document document = iterate_record(record);
    for (auto field : document.get_object()) {
      const bool is_text = field.unescaped_key().value() == options_.column;
      json::value value = field.value();
      if (!is_text) {
        validate(value, 1);
      } else if (value.raw_json_token().starts_with('"')) {
        text = value.get_string().value();
      } else if (value.is_null()) {
        text.reset();
      } else {
        validate(value, 1);
        throw BadRecord(fmt::format("the field '{}' is not a string", options_.column));
      }
    }
    check_at_end(document);
    return text;
  }

  std::string explain_absence(std::string_view record) {
    constexpr std::string_view kSkip = "pass over such rows with skip_null=True (--skip-null)";
    std::vector<std::string_view> names;
    json::document document = iterate_record(record);
    for (auto field : document.get_object()) {
      const std::string_view name = field.unescaped_key().value();
      if (name == options_.column) return fmt::format("the field '{}' is null; {}", name, kSkip);
      if (names.size() < kMaxListedFields) names.push_back(name);
    }
    return fmt::format("no field '{}' among [{}]; choose one with column= (--column), or {}",
                       options_.column, fmt::join(names, ", "), kSkip);
  }

  const DocumentOptions& options_;
};

class JsonReader final : public ChunkedTextReader {
 public:
  using ChunkedTextReader::ChunkedTextReader;

 private:
  void on_text(std::span<char> text, uint64_t position) override {
    if (const auto offset = array_.feed(text)) {
      if (static_cast<uint8_t>(text[*offset]) >= 0xFE) fail_encoding_at(position + *offset);
      fail_at(position + *offset, "broken JSON: expected objects, one to a line or in one array");
    }
  }

  void on_end(uint64_t position) override {
    if (array_.is_open()) fail_at(position, "broken JSON: the array of records is cut off");
  }

  std::optional<Cut> find_cut(std::string_view text, size_t earliest) override {
    if (const auto end = find_last_record_end(text, earliest)) return Cut{*end, false};
    return std::nullopt;
  }

  void parse_text(const Chunk& chunk, std::string_view text, const Sink& sink) const override {
    RecordParser parser(context().options);
    for (size_t start = 0; (start = text.find_first_not_of(kJsonSpace, start)) < text.size();) {
      const std::string_view record = text.substr(start, find_first_record_end(text.substr(start)));
      try {
        if (const auto document = parser.text_of(record)) sink(*document, true);
      } catch (const BadRecord& problem) {
        blame(parser, record, chunk.position + start, problem);
      }
      start += record.size();
    }
  }

  // A line that does not start with '{' was taken for a part of the record before it.
  [[noreturn]] void blame(RecordParser& parser, std::string_view record, uint64_t position,
                          const BadRecord& problem) const {
    const size_t line_end = record.find('\n');
    const size_t next_line = record.find_first_not_of(kJsonSpace, line_end);
    if (next_line == std::string_view::npos) fail_at(position, problem.what());
    try {
      parser.text_of(record.substr(0, line_end));
    } catch (const BadRecord&) {
      fail_at(position, problem.what());
    }
    fail_at(position + next_line, "broken JSON: the line does not start an object");
  }

  ArrayUnwrapper array_;
};

}  // namespace

DocumentReaders open_json_documents(const DataFile& file, const ReadContext& context) {
  DocumentReaders readers;
  readers.push_back(std::make_unique<JsonReader>(file, context));
  return readers;
}

}  // namespace feedmill
