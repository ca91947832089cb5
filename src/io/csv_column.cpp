#include "io/csv_column.h"

#include <arrow/array/data.h>
#include <arrow/buffer.h>
#include <arrow/type.h>
#include <arrow/type_traits.h>
#include <arrow/util/bit_util.h>
#include <arrow/util/string.h>

#include <charconv>
#include <cmath>

#include "base/arrow_status.h"

namespace feedmill {
namespace {

// As pandas has them.
constexpr std::string_view kMissingWords[] = {
    "NA",   "N/A", "n/a",  "NaN",  "nan",      "NULL",   "null",    "None",    "<NA>",
    "#N/A", "#NA", "-NaN", "-nan", "#N/A N/A", "1.#IND", "-1.#IND", "1.#QNAN", "-1.#QNAN"};
constexpr size_t kShortestPhoneNumber = 7;
constexpr size_t kShortText = 32;

bool is_digit(char byte) { return byte >= '0' && byte <= '9'; }
bool is_blank(char byte) { return byte == ' ' || byte == '\t'; }

std::string_view trim(std::string_view text) {
  while (!text.empty() && is_blank(text.front())) text.remove_prefix(1);
  while (!text.empty() && is_blank(text.back())) text.remove_suffix(1);
  return text;
}

template <class Words>
bool is_among(std::string_view text, const Words& words) {
  return std::ranges::find(words, text) != std::end(words);
}

template <class T>
bool parse_whole(std::string_view text, T& value) {
  const char* end = text.data() + text.size();
  const auto parsed = std::from_chars(text.data(), end, value);
  return parsed.ec == std::errc() && parsed.ptr == end;
}

// A validity bitmap that is made only once there is a null.
class Nulls {
 public:
  Nulls(size_t rows, arrow::MemoryPool* pool) : rows_(static_cast<int64_t>(rows)), pool_(pool) {}

  void add(size_t row) {
    if (count_++ == 0) {
      bitmap_ = check(arrow::AllocateEmptyBitmap(rows_, pool_));
      arrow::bit_util::SetBitsTo(bitmap_->mutable_data(), 0, rows_, true);
    }
    arrow::bit_util::ClearBit(bitmap_->mutable_data(), static_cast<int64_t>(row));
  }

  CsvColumn::Data finish(std::shared_ptr<arrow::DataType> type, arrow::BufferVector values) const {
    values.insert(values.begin(), bitmap_);
    return arrow::ArrayData::Make(std::move(type), rows_, std::move(values), count_);
  }

 private:
  int64_t rows_;
  arrow::MemoryPool* pool_;
  std::shared_ptr<arrow::Buffer> bitmap_;
  int64_t count_ = 0;
};

std::shared_ptr<arrow::Buffer> allocate(size_t bytes, arrow::MemoryPool* pool) {
  return check(arrow::AllocateBuffer(static_cast<int64_t>(bytes), pool));
}

}  // namespace

CsvColumn::CsvColumn(std::span<const CsvField> fields, size_t width, size_t position,
                     std::string name, const CsvSpelling& spelling, arrow::MemoryPool* pool)
    : fields_(fields),
      width_(width),
      position_(position),
      rows_(fields.size() / width),
      name_(std::move(name)),
      spelling_(spelling),
      pool_(pool) {
  const auto own = spelling.column_na_values.find(name_);
  na_values_ = own != spelling.column_na_values.end() ? own->second : spelling.na_values;
}

// Missing in a column of any type.
inline bool CsvColumn::is_given_missing(const CsvField& field) const {
  if (field.size == 0 && !field.is_quoted && spelling_.keep_default_na) return true;
  return !na_values_.empty() && is_among(field.text(), na_values_);
}

// Missing in a column that is not of text.
bool CsvColumn::is_missing(const CsvField& field) {
  if (!spelling_.keep_default_na) return false;
  const std::string_view text = trim(field.text());
  if (!text.empty() && !is_among(text, kMissingWords)) return false;
  has_missing_word_ |= field.size > 0;
  return true;
}

// The text as from_chars() wants it. Empty for what only looks like a number.
inline std::string_view CsvColumn::plain_number(std::string_view text) {
  text = trim(text);
  if (spelling_.decimal != '.' || spelling_.thousands) [[unlikely]] {
    respelled_.clear();
    for (const char byte : text) {
      if (byte == spelling_.thousands && !respelled_.empty() && is_digit(respelled_.back()))
        continue;
      if (byte == '.' && spelling_.decimal != '.') return {};
      respelled_ += byte == spelling_.decimal ? '.' : byte;
    }
    text = respelled_;
  }
  if (text.starts_with('+')) [[unlikely]] {
    text.remove_prefix(1);
    const bool is_phone_number =
        text.size() >= kShortestPhoneNumber && std::ranges::all_of(text, is_digit);
    if (text.starts_with('-') || (is_guess_ && is_phone_number)) return {};
  }
  const size_t first = text.starts_with('-') ? 1 : 0;
  const bool is_padded = text.size() > first + 1 && text[first] == '0' && is_digit(text[first + 1]);
  return is_guess_ && is_padded ? std::string_view() : text;
}

template <class Integer>
bool CsvColumn::parse_integer(std::string_view text, Integer& value) {
  text = plain_number(text);
  if (parse_whole(text, value)) return true;
  if (is_guess_) return false;
  const size_t point = text.find_last_not_of('0');
  if (point < text.size() && text[point] == '.') return parse_whole(text.substr(0, point), value);
  double real = 0;  // As in 1e3.
  if (!parse_whole(text, real) || std::abs(real) >= 0x1p53 || real != std::floor(real))
    return false;
  value = static_cast<Integer>(static_cast<int64_t>(real));
  return std::is_signed_v<Integer> || real >= 0;
}

inline bool CsvColumn::parse_float(std::string_view text, double& value) {
  text = plain_number(text);
  if (!parse_whole(text, value) || std::isnan(value)) return false;
  if (!is_guess_ || std::abs(value) < 0x1p53) return true;
  text.remove_prefix(text.starts_with('-') ? 1 : 0);
  uint64_t magnitude = 0;
  return !std::ranges::all_of(text, is_digit) ||
         (parse_whole(text, magnitude) && fits_float(magnitude));
}

bool CsvColumn::parse_bool(std::string_view text, uint8_t& value) const {
  const auto spells = [&](std::string_view word, std::string_view digit, const auto& given) {
    return is_among(text, given) || arrow::internal::AsciiEqualsCaseInsensitive(text, word) ||
           (!is_guess_ && text == digit);
  };
  value = spells("true", "1", spelling_.true_values) ? 1 : 0;
  return value == 1 || spells("false", "0", spelling_.false_values);
}

template <class T, class Parse>
CsvColumn::Data CsvColumn::read_values(std::shared_ptr<arrow::DataType> type, const Parse& parse) {
  const auto buffer = allocate(rows_ * sizeof(T), pool_);
  T* values = buffer->template mutable_data_as<T>();
  Nulls nulls(rows_, pool_);
  for (size_t row = 0; row < rows_; ++row) {
    const CsvField& field = at(row);
    if (!is_given_missing(field)) {
      if (parse(field.text(), values[row])) continue;
      if (!is_missing(field)) {
        bad_row_ = row;
        return nullptr;
      }
    }
    values[row] = 0;
    nulls.add(row);
  }
  return nulls.finish(std::move(type), {buffer});
}

template <class Integer>
CsvColumn::Data CsvColumn::read_integers() {
  return read_values<Integer>(
      std::is_signed_v<Integer> ? arrow::int64() : arrow::uint64(),
      [this](std::string_view text, Integer& value) { return parse_integer(text, value); });
}

CsvColumn::Data CsvColumn::read_floats() {
  return read_values<double>(arrow::float64(), [this](std::string_view text, double& value) {
    return parse_float(text, value);
  });
}

CsvColumn::Data CsvColumn::read_bools() {
  Data data = read_values<uint8_t>(arrow::boolean(), [this](std::string_view text, uint8_t& value) {
    return parse_bool(text, value);
  });
  if (!data) return nullptr;
  const auto bits = check(arrow::AllocateEmptyBitmap(data->length, pool_));
  for (int64_t row = 0; row < data->length; ++row) {
    arrow::bit_util::SetBitTo(bits->mutable_data(), row, data->buffers[1]->data()[row] != 0);
  }
  data->buffers[1] = bits;
  return data;
}

template <class Offset>
CsvColumn::Data CsvColumn::read_texts(bool keeps_words) {
  size_t size = 0;
  for (size_t row = 0; row < rows_; ++row) size += at(row).size;
  const auto bytes = allocate(size + kShortText, pool_);
  const auto offsets = allocate((rows_ + 1) * sizeof(Offset), pool_);
  char* out = bytes->template mutable_data_as<char>();
  auto* ends = offsets->template mutable_data_as<Offset>();
  Nulls nulls(rows_, pool_);
  Offset end = ends[0] = 0;
  for (size_t row = 0; row < rows_; ends[++row] = end) {
    const CsvField& field = at(row);
    if (is_given_missing(field) || (!keeps_words && is_missing(field))) {
      nulls.add(row);
    } else if (field.size > kShortText) {
      std::memcpy(out + end, field.data, field.size);
      end += static_cast<Offset>(field.size);
    } else if (field.size > 0) {
      std::memcpy(out + end, field.data, kShortText);  // Both sides are padded.
      end += static_cast<Offset>(field.size);
    }
  }
  return nulls.finish(sizeof(Offset) == 8 ? arrow::large_utf8() : arrow::utf8(),
                      {offsets, arrow::SliceBuffer(bytes, 0, end)});
}

CsvColumn::Data CsvColumn::guess(TypeNotes& notes) {
  is_guess_ = true;
  const std::string path = "/" + name_;
  if (Data data = read_integers<int64_t>()) {
    if (data->null_count == data->length) {
      notes.add(TypeNotes::kNoValue, path);
      if (has_missing_word_) notes.add(TypeNotes::kWord, path);
      data->type = arrow::float64();
      return data;
    }
    const auto [least, most] = std::ranges::minmax(std::span(data->GetValues<int64_t>(1), rows_));
    if (least < 0) notes.add(TypeNotes::kNegative, path);
    if (!fits_float(std::max(magnitude_of(least), magnitude_of(most))))
      notes.add(TypeNotes::kLong, path);
    return data;
  }
  if (Data data = read_integers<uint64_t>()) {
    notes.add(TypeNotes::kLong, path);
    return data;
  }
  if (Data data = read_floats()) return data;
  if (Data data = read_bools()) return data;
  return read_texts<int64_t>(true);
}

CsvColumn::Data CsvColumn::read_for(const arrow::Field& field) {
  const arrow::Type::type type = field.type()->id();
  if (feature_kind(field) == "ClassLabel" || type == arrow::Type::STRING)
    return read_texts<int32_t>(true);
  if (type == arrow::Type::UINT64) return read_integers<uint64_t>();
  if (arrow::is_integer(type)) return read_integers<int64_t>();
  if (arrow::is_floating(type)) return read_floats();
  if (type == arrow::Type::BOOL) return read_bools();
  if (type == arrow::Type::LARGE_STRING) return read_texts<int64_t>(true);
  return read_texts<int32_t>(arrow::is_base_binary_like(type) || arrow::is_binary_view_like(type));
}

}  // namespace feedmill
