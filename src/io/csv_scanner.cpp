#include "io/csv_scanner.h"

#include <ranges>
#include <vector>

namespace feedmill {
namespace {

constexpr size_t kNowhere = std::string_view::npos;
constexpr size_t kMostPlainFields = 1024;

bool is_plain(const CsvDialect& dialect) {
  return dialect.delimiter.size() == 1 && !dialect.splits_at_blanks && !dialect.escapechar &&
         !dialect.comment && !dialect.lineterminator && !dialect.skipinitialspace;
}

std::optional<size_t> scan_to_last_record(std::string_view text, const CsvDialect& dialect) {
  thread_local CsvScanner scanner;
  thread_local Buffer<CsvField> fields;
  size_t last = 0;
  for (scanner.start(text, dialect); !scanner.at_end(); fields.clear()) {
    last = scanner.next(fields).start;
  }
  return last > 0 ? std::optional(last) : std::nullopt;
}

// In a plain dialect only the quote marks need a look, which keeps the serial part of reading
// short.
std::optional<size_t> hop_to_last_record(std::string_view text, const CsvDialect& dialect) {
  thread_local ByteMarks kept_quotes;
  ByteMarks quotes = std::move(kept_quotes);  // Spares looking it up at each hop.
  quotes.mark(text, dialect.quotechar ? std::string_view(&*dialect.quotechar, 1) : "");
  const char delimiter = dialect.delimiter.front();
  std::vector<std::string_view> unquoted;
  size_t start = 0;
  for (size_t at = quotes.next(0); at < text.size(); at = quotes.next(at)) {
    const char before = at++ > 0 ? text[at - 2] : '\n';
    if (before != delimiter && before != '\n' && before != '\r') continue;
    unquoted.push_back(text.substr(start, at - start));
    while (true) {
      at = std::min(quotes.next(at) + 1, text.size());
      if (at == text.size() || !dialect.doublequote || text[at] != dialect.quotechar) break;
      ++at;
    }
    start = at;
  }
  kept_quotes = std::move(quotes);
  // The last byte cannot end a record for certain, as it may be the first half of a CRLF.
  if (start < text.size()) unquoted.push_back(text.substr(start, text.size() - 1 - start));
  for (const std::string_view stretch : std::views::reverse(unquoted)) {
    if (const size_t found = stretch.find_last_of("\r\n"); found != kNowhere) {
      const auto end = static_cast<size_t>(&stretch[found] - text.data());
      return end + (text.substr(end, 2) == "\r\n" ? 2 : 1);
    }
  }
  return std::nullopt;
}

}  // namespace

void CsvScanner::start(std::string_view text, const CsvDialect& dialect) {
  text_ = text;
  dialect_ = &dialect;
  is_plain_ = is_plain(dialect);
  quote_ = dialect.quotechar ? static_cast<uint8_t>(*dialect.quotechar) : -1;
  position_ = 0;
  roles_.fill(kNone);
  std::string stops;
  const auto assign = [&](std::optional<char> byte, Role role) {
    if (!byte) return;
    roles_[static_cast<uint8_t>(*byte)] = role;
    stops += *byte;
  };
  assign(dialect.comment, kComment);
  assign(dialect.escapechar, kEscape);
  if (dialect.splits_at_blanks) {
    for (const char blank : {' ', '\t'}) assign(blank, kDelimiter);
  } else {
    assign(dialect.delimiter.front(), dialect.delimiter.size() > 1 ? kDelimiterStart : kDelimiter);
  }
  assign(dialect.lineterminator.value_or('\n'), kLineEnd);
  if (!dialect.lineterminator) assign('\r', kLineEnd);
  bare_stops_.mark(text, stops);

  stops.clear();
  for (const std::optional<char> byte : {dialect.quotechar, dialect.escapechar}) {
    if (byte) stops += *byte;
  }
  quoted_stops_.mark(text, stops);
  unescaped_.clear();
  unescaped_.make_room(text.size());  // So that it never moves.
}

inline bool CsvScanner::ends_field(size_t offset) const {
  const Role role = role_at(offset);
  if (role == kDelimiterStart) [[unlikely]] {
    return text_.substr(offset).starts_with(dialect_->delimiter);
  }
  return role != kNone && role != kEscape;
}

size_t CsvScanner::skip_blanks(size_t offset) const {
  const size_t end = text_.find_first_not_of(dialect_->splits_at_blanks ? " \t" : " ", offset);
  return std::min(end, text_.size());
}

inline CsvField CsvScanner::take_field(size_t& at, CsvRecord& record) {
  const size_t start = at;
  if (is_quote_at(start)) {
    const size_t close = quoted_stops_.next(start + 1);
    if (!is_quote_at(close) || !ends_field(close + 1)) return unescape_field(at, record);
    at = close + 1;
    return {text_.data() + start + 1, static_cast<uint32_t>(close - start - 1), true};
  }
  const size_t end = bare_stops_.next(start);
  if (!ends_field(end)) return unescape_field(at, record);
  at = end;
  return {text_.data() + start, static_cast<uint32_t>(end - start), false};
}

// Takes any field, by copying it.
CsvField CsvScanner::unescape_field(size_t& at, CsvRecord& record) {
  char* const start = unescaped_.end();
  char* out = start;
  const auto copy_to = [&](size_t end) {
    out += text_.copy(out, end - at, at);
    at = end;
  };
  const auto copy_byte_after = [&](size_t skipped) {
    at += skipped;
    copy_to(std::min(at + 1, text_.size()));
  };

  const bool is_quoted = is_quote_at(at);
  if (is_quoted) {
    for (++at;; copy_byte_after(1)) {
      copy_to(quoted_stops_.next(at));
      if (at == text_.size()) {
        record.kind = CsvRecord::Kind::kOpenQuote;
        break;
      }
      if (is_quote_at(at) && !(dialect_->doublequote && is_quote_at(at + 1))) {
        ++at;
        if (!ends_field(at) && !ends_field(skip_blanks(at)))
          record.kind = CsvRecord::Kind::kTextAfterQuote;
        break;
      }
    }
  }
  for (copy_to(bare_stops_.next(at)); !ends_field(at); copy_to(bare_stops_.next(at))) {
    copy_byte_after(role_at(at) == kEscape ? 1 : 0);
  }
  unescaped_.set_end(out);
  return {start, static_cast<uint32_t>(out - start), is_quoted};
}

// Goes past a comment too.
size_t CsvScanner::skip_line_end(size_t offset) const {
  while (role_at(offset) != kLineEnd) offset = bare_stops_.next(offset + 1);
  const bool is_pair = !dialect_->lineterminator && text_.substr(offset).starts_with("\r\n");
  return std::min(offset + (is_pair ? 2 : 1), text_.size());
}

// The usual record: several fields, none with an escape, and more text after it.
inline bool CsvScanner::take_plain_record(Buffer<CsvField>& fields, CsvRecord& record) {
  const char* const text = text_.data();
  const size_t size = text_.size();
  const char delimiter = dialect_->delimiter.front();
  const int quote = quote_;
  CsvField* const first = fields.make_room(kMostPlainFields);
  CsvField* out = first;
  size_t end = position_ - 1;
  do {
    const size_t start = end + 1;
    if (static_cast<uint8_t>(text[start]) == quote && start < size) {
      end = quoted_stops_.next(start + 1) + 1;
      *out++ = {text + start + 1, static_cast<uint32_t>(end - start - 2), true};
    } else {
      end = bare_stops_.next(start);
      *out++ = {text + start, static_cast<uint32_t>(end - start), false};
    }
    if (end + 1 >= size || out == first + kMostPlainFields) return false;
  } while (text[end] == delimiter);
  if (out == first + 1 || (text[end] != '\n' && text[end] != '\r')) return false;
  position_ = end + (text[end] == '\r' && text[end + 1] == '\n' ? 2 : 1);
  record.field_count = static_cast<size_t>(out - first);
  fields.set_end(out);
  return true;
}

CsvRecord CsvScanner::next(Buffer<CsvField>& fields) {
  CsvRecord record{position_};
  if (is_plain_ && take_plain_record(fields, record)) return record;
  const bool splits_at_blanks = dialect_->splits_at_blanks;
  const bool skips_blanks = splits_at_blanks || dialect_->skipinitialspace;
  const size_t delimiter_size = splits_at_blanks ? 1 : dialect_->delimiter.size();
  size_t at = position_;
  if (role_at(at) == kComment) {
    position_ = skip_line_end(at);
    return {record.start, 0, CsvRecord::Kind::kComment};
  }
  while (true) {
    if (skips_blanks) [[unlikely]] {
      at = skip_blanks(at);
      if (splits_at_blanks && record.field_count > 0 && ends_field(at)) break;
    }
    fields.push_back(take_field(at, record));
    ++record.field_count;
    if (role_at(at) > kDelimiterStart) break;
    at += delimiter_size;
  }
  if (record.field_count == 1) {
    const CsvField& only = fields[fields.size() - 1];
    if (!only.is_quoted && only.text().find_first_not_of(" \t") == kNowhere) {
      record.kind = role_at(at) == kComment ? CsvRecord::Kind::kComment : CsvRecord::Kind::kBlank;
    }
  }
  position_ = skip_line_end(at);
  return record;
}

std::optional<size_t> find_last_csv_record(std::string_view text, const CsvDialect& dialect) {
  return is_plain(dialect) ? hop_to_last_record(text, dialect) : scan_to_last_record(text, dialect);
}

}  // namespace feedmill
