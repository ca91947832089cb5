#include "io/csv_header.h"

#include <fmt/format.h>

#include <stdexcept>
#include <unordered_map>
#include <unordered_set>

namespace feedmill {
namespace {

constexpr size_t kSampledRecords = 20;

// The numbers of fields in the first records, from the header on.
std::vector<size_t> sample_widths(std::string_view start, const CsvOptions& options,
                                  char delimiter) {
  CsvDialect dialect = options.dialect;
  dialect.delimiter = delimiter;
  thread_local CsvScanner scanner;
  thread_local Buffer<CsvField> fields;
  scanner.start(start, dialect);
  std::vector<size_t> widths;
  int64_t above_header = options.header.value_or(0);
  for (int64_t number = 0; !scanner.at_end() && widths.size() < kSampledRecords; ++number) {
    fields.clear();
    const CsvRecord record = scanner.next(fields);
    if (number < options.skip_first || options.skiprows.contains(number)) continue;
    if (record.kind == CsvRecord::Kind::kBlank || record.kind == CsvRecord::Kind::kComment)
      continue;
    if (above_header-- <= 0) widths.push_back(record.field_count);
  }
  if (scanner.at_end() && widths.size() > 2) widths.pop_back();  // It may be cut off.
  return widths;
}

// Named as pandas does: "Unnamed: 2" where there is no name, and "a.1" for a second "a".
std::vector<std::string> names_in(std::span<const CsvField> header) {
  std::vector<std::string> names;
  for (const CsvField& field : header) {
    std::string_view name = field.text();
    if (!field.is_quoted) {
      name.remove_prefix(std::min(name.find_first_not_of(' '), name.size()));
      name = name.substr(0, name.find_last_not_of(' ') + 1);
    }
    names.push_back(name.empty() ? fmt::format("Unnamed: {}", names.size()) : std::string(name));
  }
  std::unordered_set<std::string> taken(names.begin(), names.end());
  std::unordered_map<std::string, int> repeats;
  for (std::string& name : names) {
    const auto [seen, is_first] = repeats.try_emplace(name, 0);
    if (is_first) continue;
    do {
      name = fmt::format("{}.{}", seen->first, ++seen->second);
    } while (!taken.insert(name).second);
  }
  return names;
}

// A spreadsheet pads a title with delimiters to the table's width.
bool looks_like_title(std::span<const CsvField> header) {
  return header.size() > 2 && std::ranges::all_of(header.subspan(1), [](const CsvField& field) {
           return field.size == 0;
         });
}

}  // namespace

std::optional<char> declared_delimiter(std::string_view text) {
  const bool declares = text.size() > 5 && text.starts_with("sep=") &&
                        (text[5] == '\n' || text[5] == '\r') && text[4] != '\r' &&
                        text[4] != '\n' && text[4] != '"';
  return declares ? std::optional(text[4]) : std::nullopt;
}

std::string detect_delimiter(std::string_view start, const CsvOptions& options) {
  if (const auto declared = declared_delimiter(start)) return {*declared};
  const auto are_equal = [](const std::vector<size_t>& widths) {
    return std::ranges::count(widths, widths.front()) == std::ssize(widths);
  };
  const std::vector<size_t> by_comma = sample_widths(start, options, ',');
  if (by_comma.empty() || options.names.size() == 1) return ",";
  if (by_comma.front() > 1 && (options.header || are_equal(by_comma))) return ",";
  for (const char delimiter : {'\t', ';', '|'}) {
    const std::vector<size_t> widths = sample_widths(start, options, delimiter);
    if (!widths.empty() && widths.front() > 1 && (options.header || are_equal(widths)))
      return {delimiter};
  }
  return ",";
}

CsvHeader::CsvHeader(std::span<const CsvField> first, const CsvOptions& options) {
  std::vector<std::string> names = options.names;
  if (names.empty() && options.header) {
    if (options.header_is_assumed && looks_like_title(first)) {
      throw std::invalid_argument(
          "this looks like a title and not a header; say where the header is with header= or "
          "skiprows=");
    }
    names = names_in(first);
  } else if (names.empty()) {
    while (names.size() < first.size()) names.push_back(std::to_string(names.size()));
  }

  // The given names may be those of the used columns alone.
  const std::set<size_t>& positions = options.used_positions;
  const bool names_only_used = !options.names.empty() && names.size() == positions.size();
  width = names_only_used ? std::max(first.size(), names.size()) : names.size();
  if (!positions.empty() && *positions.rbegin() >= width) {
    throw std::invalid_argument(
        fmt::format("usecols has {}, but there are {} columns", *positions.rbegin(), width));
  }
  for (const std::string& name : options.used_names) {
    if (std::ranges::find(names, name) != names.end()) continue;
    throw std::invalid_argument(
        fmt::format("usecols has '{}', which is not among [{}]", name, fmt::join(names, ", ")));
  }
  for (size_t position = 0; position < width; ++position) {
    if (!positions.empty() && !positions.contains(position)) continue;
    const std::string& name = names[names_only_used ? columns.size() : position];
    if (options.used_names.empty() || options.used_names.contains(name))
      columns.push_back({name, position});
  }
}

}  // namespace feedmill
