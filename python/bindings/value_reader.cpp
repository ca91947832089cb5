#include "value_reader.h"

#include <arrow/record_batch.h>
#include <arrow/util/decimal.h>
#include <arrow/util/float16.h>

#include <array>
#include <cstring>
#include <span>

#include "arrow_interface.h"
#include "base/fail.h"
#include "reader_parts.h"
#include "table/feature_details.h"

namespace feedmill::python {
namespace {

using arrow::ArrayData;
using arrow::Type;

/// Token ids repeat, so each is made once and shared: their lists are built and freed faster.
nb::object shared_integer(int64_t value) {
  static std::array<PyObject*, size_t{1} << 18> shared{};
  if (static_cast<uint64_t>(value) >= shared.size()) return checked(PyLong_FromLongLong(value));
  PyObject*& number = shared[value];
  if (number == nullptr) [[unlikely]] {
    number = checked(PyLong_FromLongLong(value)).release().ptr();
  }
  return nb::borrow(number);
}

template <class T>
ValueReaderPtr integer_reader(bool in_list) {
  if (in_list) {
    return nullable_reader([](const ArrayData& data, int64_t index) {
      return shared_integer(value_at<T>(data, index));
    });
  }
  return nullable_reader([](const ArrayData& data, int64_t index) {
    return checked(PyLong_FromLongLong(value_at<T>(data, index)));
  });
}

template <class T>
ValueReaderPtr float_reader() {
  return nullable_reader([](const ArrayData& data, int64_t index) {
    return checked(PyFloat_FromDouble(static_cast<double>(value_at<T>(data, index))));
  });
}

template <class Decimal>
ValueReaderPtr decimal_reader(const arrow::DataType& type) {
  return nullable_reader([scale = static_cast<const arrow::DecimalType&>(type).scale(),
                          make = nb::object(nb::module_::import_("decimal").attr("Decimal"))](
                             const ArrayData& data, int64_t index) {
    const Decimal value(reinterpret_cast<const uint8_t*>(bytes_at(data, index).data()));
    return make(text_value(value.ToString(scale)));
  });
}

ValueReaderPtr list_reader(ValueReaderPtr item) {
  return nullable_reader([item = std::move(item)](const ArrayData& data, int64_t index) {
    const Run items = items_at(data, index);
    nb::list list = unfilled_list(items.count);
    item->read_run(items, items_of(list));
    return list;
  });
}

/// The entries of a map are pairs, since keys may repeat.
ValueReaderPtr entry_reader(const arrow::MapType& type) {
  return nullable_reader(
      [key = ValueReader::make(type.key_field()), item = ValueReader::make(type.item_field())](
          const ArrayData& data, int64_t index) {
        return nb::make_tuple(key->read(*data.child_data[0], data.offset + index),
                              item->read(*data.child_data[1], data.offset + index));
      });
}

int64_t dictionary_code(const ArrayData& data, int64_t index, Type::type code_type) {
  switch (arrow::bit_width(code_type)) {  // No code is negative.
    case 8:
      return value_at<uint8_t>(data, index);
    case 16:
      return value_at<uint16_t>(data, index);
    case 32:
      return value_at<uint32_t>(data, index);
    default:
      return value_at<int64_t>(data, index);
  }
}

ValueReaderPtr dictionary_reader(const arrow::Field& field) {
  const auto& type = static_cast<const arrow::DictionaryType&>(*field.type());
  return nullable_reader([code_type = type.index_type()->id(),
                          values = ValueReader::make(field.WithType(type.value_type()))](
                             const ArrayData& data, int64_t index) {
    return values->read(*data.dictionary, dictionary_code(data, index, code_type));
  });
}

class NullReader final : public ValueReader {
 public:
  nb::object read(const ArrayData& /*data*/, int64_t /*index*/) const override {
    return nb::none();
  }
};

/// For the rare types, whose values may be of pyarrow's own classes or of an extension's.
class PyarrowReader final : public ValueReader {
 public:
  nb::object read(const ArrayData& data, int64_t index) const override {
    return to_list({&data, index, 1})[0];
  }
  void read_run(const Run& run, PyObject** out) const override {
    for (const nb::handle value : to_list(run)) *out++ = value.inc_ref().ptr();
  }

 private:
  static nb::list to_list(const Run& run) {
    if (run.count == 0) return {};
    const auto schema = arrow::schema({arrow::field("values", run.data->type)});
    const auto batch = arrow::RecordBatch::Make(
        schema, run.count, arrow::ArrayDataVector{run.data->Slice(run.first, run.count)});
    const nb::object table =
        nb::module_::import_("pyarrow").attr("table")(export_batches({schema, {batch}}));
    return nb::list(table.attr("column")(0).attr("to_pylist")());
  }
};

/// The reader of a feature whose values are not those that are stored, else null.
ValueReaderPtr decoding_reader(const arrow::Field& field) {
  const std::string kind = feature_kind(field);
  if (kind != "Json" && !is_media(kind)) return nullptr;
  if (json_value(feature_json(field)).attr("get")("decode").is(Py_False)) return nullptr;
  if (is_media(kind)) {
    return nullable_reader([kind, name = field.name()](const ArrayData&, int64_t) -> nb::object {
      fail(ErrorKind::kUnsupported,
           "'{}' holds {} values, and feedmill does not decode media; remove the column, or read "
           "its bytes in the arrow format",
           name, kind);
    });
  }
  return nullable_reader(
      [](const ArrayData& data, int64_t index) { return json_value(bytes_at(data, index)); });
}

ValueReaderPtr make_reader(const arrow::Field& field, bool in_list) {
  if (auto reader = decoding_reader(field)) return reader;
  const arrow::DataType& type = *field.type();
  switch (type.id()) {
    case Type::NA:
      return std::make_unique<NullReader>();
    case Type::BOOL:
      return nullable_reader([](const ArrayData& data, int64_t index) {
        return nb::borrow(value_at<bool>(data, index) ? Py_True : Py_False);
      });
    case Type::INT8:
      return integer_reader<int8_t>(in_list);
    case Type::INT16:
      return integer_reader<int16_t>(in_list);
    case Type::INT32:
      return integer_reader<int32_t>(in_list);
    case Type::INT64:
      return integer_reader<int64_t>(in_list);
    case Type::UINT8:
      return integer_reader<uint8_t>(in_list);
    case Type::UINT16:
      return integer_reader<uint16_t>(in_list);
    case Type::UINT32:
      return integer_reader<uint32_t>(in_list);
    case Type::UINT64:
      return nullable_reader([](const ArrayData& data, int64_t index) {
        return checked(PyLong_FromUnsignedLongLong(value_at<uint64_t>(data, index)));
      });
    case Type::HALF_FLOAT:
      return float_reader<arrow::util::Float16>();
    case Type::FLOAT:
      return float_reader<float>();
    case Type::DOUBLE:
      return float_reader<double>();
    case Type::DECIMAL32:
      return decimal_reader<arrow::Decimal32>(type);
    case Type::DECIMAL64:
      return decimal_reader<arrow::Decimal64>(type);
    case Type::DECIMAL128:
      return decimal_reader<arrow::Decimal128>(type);
    case Type::DECIMAL256:
      return decimal_reader<arrow::Decimal256>(type);
    case Type::STRING:
    case Type::LARGE_STRING:
    case Type::STRING_VIEW:
      return nullable_reader(
          [](const ArrayData& data, int64_t index) { return text_value(bytes_at(data, index)); });
    case Type::BINARY:
    case Type::LARGE_BINARY:
    case Type::BINARY_VIEW:
    case Type::FIXED_SIZE_BINARY:
      return nullable_reader([](const ArrayData& data, int64_t index) {
        const std::string_view bytes = bytes_at(data, index);
        return checked(PyBytes_FromStringAndSize(bytes.data(), std::ssize(bytes)));
      });
    case Type::LIST:
    case Type::LARGE_LIST:
    case Type::FIXED_SIZE_LIST:
    case Type::LIST_VIEW:
    case Type::LARGE_LIST_VIEW:
      return list_reader(make_reader(*type.field(0), true));
    case Type::MAP:
      return list_reader(entry_reader(static_cast<const arrow::MapType&>(type)));
    case Type::STRUCT: {
      std::vector<ValueReaderPtr> fields;
      for (const FieldPtr& child : type.fields()) fields.push_back(make_reader(*child, in_list));
      return struct_reader(type, std::move(fields));
    }
    case Type::DICTIONARY:
      return dictionary_reader(field);
    default:
      if (auto reader = time_reader(type)) return reader;
      return std::make_unique<PyarrowReader>();
  }
}

bool is_ascii(std::string_view text) {
  uint64_t bits = 0;
  const auto add_word = [&](size_t at) {
    uint64_t word = 0;
    std::memcpy(&word, text.data() + at, sizeof word);
    bits |= word;
  };
  if (text.size() < sizeof bits) {
    for (const char byte : text) bits |= static_cast<uint8_t>(byte);
  } else {
    for (size_t at = 0; at + sizeof bits < text.size(); at += sizeof bits) add_word(at);
    add_word(text.size() - sizeof bits);
  }
  return (bits & 0x8080808080808080) == 0;
}

}  // namespace

nb::object text_value(std::string_view utf8) {
  if (utf8.size() < 2 || !is_ascii(utf8)) {  // Python shares the shortest strings.
    return checked(PyUnicode_DecodeUTF8(utf8.data(), std::ssize(utf8), nullptr));
  }
  nb::object text = checked(PyUnicode_New(std::ssize(utf8), 127));
  std::memcpy(PyUnicode_1BYTE_DATA(text.ptr()), utf8.data(), utf8.size());
  return text;
}

ValueReaderPtr struct_reader(const arrow::DataType& type, std::vector<ValueReaderPtr> fields) {
  DictMaker dicts;
  for (const FieldPtr& field : type.fields()) dicts.add_key(field->name());
  return nullable_reader(
      [dicts = std::move(dicts), fields = std::move(fields)](const ArrayData& data, int64_t index) {
        nb::object dict = dicts.make();
        for (size_t field = 0; field < fields.size(); ++field) {
          const ArrayData& values = *data.child_data[field];
          if (!values.buffers.empty() && is_null_at(values, data.offset + index)) continue;
          dicts.set(dict, field, fields[field]->read(values, data.offset + index));
        }
        return dict;
      });
}

ValueReaderPtr ValueReader::make(const FieldPtr& field) { return make_reader(*field, false); }

void ValueReader::read_run(const Run& run, PyObject** out) const {
  for (int64_t index = 0; index < run.count; ++index) {
    out[index] = read(*run.data, run.first + index).release().ptr();
  }
}

nb::list ValueReader::read_list(const Column& column, int64_t first, int64_t count) const {
  constexpr int64_t kRowsBetweenSignals = 1024;
  const CollectorPause pause;
  nb::list list = unfilled_list(count);
  PyObject** out = items_of(list);
  std::array<Run, 32> runs;
  for (const int64_t end = first + count; first < end;) {
    const int64_t stop = std::min(end, first + kRowsBetweenSignals);
    size_t found = 0;
    for (; found < runs.size() && first < stop; ++found) {
      runs[found] = column.locate(first, stop - first);
      prefetch_slot(runs[found]);
      first += runs[found].count;
    }
    for (const Run& run : std::span(runs).first(found)) prefetch_content(run);
    for (const Run& run : std::span(runs).first(found)) {
      read_run(run, out);
      out += run.count;
    }
    if (first < end && PyErr_CheckSignals() != 0) nb::raise_python_error();
  }
  return list;
}

}  // namespace feedmill::python
