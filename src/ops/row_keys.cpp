#include "ops/row_keys.h"

#include <arrow/extension_type.h>
#include <arrow/util/ree_util.h>

#include <array>
#include <string>

#include "base/bytes.h"
#include "ops/value_bytes.h"

namespace feedmill {
namespace {

using arrow::ArrayData;
using arrow::Type;

// A short value's key ends in its length, which is never this.
constexpr Digest kNullKey{0, ~uint64_t{0}};
constexpr size_t kShortBytes = 15;

// For each length, the bits of a key that hold a short value.
constexpr auto kShortMasks = [] {
  std::array<Digest, kShortBytes + 1> masks{};
  for (size_t size = 1; size <= kShortBytes; ++size) {
    masks[size] = masks[size - 1];
    (size <= 8 ? masks[size].low : masks[size].high) |= uint64_t{0xFF} << ((size - 1) % 8 * 8);
  }
  return masks;
}();

/// Memory up to `readable_end` may be read, which spares a branch on the length.
inline Digest key_of(std::string_view bytes, const char* readable_end) {
  if (bytes.size() > kShortBytes) return hash_bytes(bytes);
  std::array<char, sizeof(Digest)> copy{};
  const char* source = bytes.data();
  if (readable_end - source < std::ssize(copy)) [[unlikely]] {
    bytes.copy(copy.data(), copy.size());
    source = copy.data();
  }
  const Digest& mask = kShortMasks[bytes.size()];
  return {load<uint64_t>(source) & mask.low,
          (load<uint64_t>(source + 8) & mask.high) | (bytes.size() << 56)};
}

const char* end_of(const std::shared_ptr<arrow::Buffer>& buffer) {
  return buffer == nullptr ? nullptr : buffer->data_as<char>() + buffer->size();
}

/// Writes values of any type as bytes, so that only equal values give equal bytes.
class Encoder {
 public:
  Digest key(const ArrayData& data, int64_t index) {
    bytes_.clear();
    add(data, *data.type, index);
    return key_of(bytes_, bytes_.data() + bytes_.size());
  }

 private:
  void add_number(int64_t number) { bytes_.append(bytes_of(std::span(&number, 1))); }

  void add_items(const ArrayData& list, int64_t first, int64_t count) {
    const ArrayData& items = *list.child_data[0];
    add_number(count);
    for (int64_t item = first; item < first + count; ++item) add(items, *items.type, item);
  }

  template <class Offset>
  void add_list(const ArrayData& data, int64_t index, bool is_view) {
    const Offset* offsets = data.GetValues<Offset>(1) + index;
    add_items(data, *offsets, is_view ? data.GetValues<Offset>(2)[index] : offsets[1] - *offsets);
  }

  void add(const ArrayData& data, const arrow::DataType& type, int64_t index) {
    const int64_t place = data.offset + index;
    const auto& validity = data.buffers[0];
    if (type.id() == Type::NA || (validity && !arrow::bit_util::GetBit(validity->data(), place))) {
      bytes_ += '\0';
      return;
    }
    // These hold their values elsewhere, and the values may be null there.
    if (type.id() == Type::EXTENSION) {
      return add(data, *static_cast<const arrow::ExtensionType&>(type).storage_type(), index);
    }
    if (type.id() == Type::DICTIONARY) {
      const auto entry = static_cast<int64_t>(value_bits(value_bytes(data, type, index)));
      return add(*data.dictionary, *data.dictionary->type, entry);
    }
    if (type.id() == Type::RUN_END_ENCODED) {
      const ArrayData& values = *data.child_data[1];
      return add(values, *values.type,
                 arrow::ree_util::FindPhysicalIndex(data, index, data.offset));
    }
    bytes_ += '\1';
    add_present(data, type, index);
  }

  void add_present(const ArrayData& data, const arrow::DataType& type, int64_t index) {
    const int64_t place = data.offset + index;
    switch (type.id()) {
      case Type::BOOL:
        bytes_ += static_cast<char>(arrow::bit_util::GetBit(data.buffers[1]->data(), place));
        return;
      case Type::LIST:
      case Type::MAP:
      case Type::LIST_VIEW:
        return add_list<int32_t>(data, index, type.id() == Type::LIST_VIEW);
      case Type::LARGE_LIST:
      case Type::LARGE_LIST_VIEW:
        return add_list<int64_t>(data, index, type.id() == Type::LARGE_LIST_VIEW);
      case Type::FIXED_SIZE_LIST: {
        const int64_t size = static_cast<const arrow::FixedSizeListType&>(type).list_size();
        return add_items(data, place * size, size);
      }
      case Type::STRUCT:
        for (const auto& child : data.child_data) add(*child, *child->type, place);
        return;
      case Type::SPARSE_UNION:
      case Type::DENSE_UNION: {
        const auto code = data.GetValues<uint8_t>(1)[index];
        const auto& child =
            data.child_data[static_cast<const arrow::UnionType&>(type).child_ids()[code]];
        bytes_ += static_cast<char>(code);
        return add(*child, *child->type,
                   type.id() == Type::DENSE_UNION ? data.GetValues<int32_t>(2)[index] : place);
      }
      default:
        const std::string_view bytes = value_bytes(data, type, index);
        if (type.byte_width() < 0) add_number(std::ssize(bytes));
        if (arrow::is_floating(type.id()) && is_nan(value_bits(bytes), bytes.size())) {
          bytes_.append(bytes.size(), '\xFF');
        } else {
          bytes_.append(bytes);
        }
    }
  }

  std::string bytes_;
};

template <class KeyAt>
void flat_keys(const ArrayData& data, int64_t first, std::span<Digest> keys, const KeyAt& key_at) {
  const uint8_t* validity = data.MayHaveNulls() ? data.buffers[0]->data() : nullptr;
  for (int64_t index = first; Digest& key : keys) {
    const bool present = !validity || arrow::bit_util::GetBit(validity, data.offset + index);
    key = present ? key_at(index) : kNullKey;
    ++index;
  }
}

template <class Offset>
void text_keys(const ArrayData& data, int64_t first, std::span<Digest> keys) {
  const Offset* offsets = data.GetValues<Offset>(1);
  const char* bytes = data.GetValues<char>(2, 0);
  const char* end = end_of(data.buffers[2]);
  flat_keys(data, first, keys, [=](int64_t index) {
    return key_of({bytes + offsets[index], bytes + offsets[index + 1]}, end);
  });
}

}  // namespace

void value_keys(const ArrayData& data, int64_t first, std::span<Digest> keys) {
  const Type::type id = data.type->id();
  if (arrow::is_binary_like(id)) return text_keys<int32_t>(data, first, keys);
  if (arrow::is_large_binary_like(id)) return text_keys<int64_t>(data, first, keys);
  if (arrow::is_integer(id) || arrow::is_temporal(id)) {
    const int64_t width = data.type->byte_width();
    const char* values = data.GetValues<char>(1, data.offset * width);
    const char* end = end_of(data.buffers[1]);
    return flat_keys(data, first, keys, [=](int64_t index) {
      return key_of({values + index * width, static_cast<size_t>(width)}, end);
    });
  }
  Encoder encoder;
  for (Digest& key : keys) key = encoder.key(data, first++);
}

void row_keys(const Table& table, int64_t first, std::span<Digest> keys) {
  const auto column_keys = [first](const Column& column, std::span<Digest> rest) {
    column.for_each_run(first, std::ssize(rest), [&](const Run& run) {
      value_keys(*run.data, run.first, rest.first(run.count));
      rest = rest.subspan(run.count);
    });
  };
  column_keys(*table.columns().front(), keys);
  std::vector<Digest> next;
  for (const ColumnPtr& column : std::span(table.columns()).subspan(1)) {
    next.resize(keys.size());
    column_keys(*column, next);
    for (size_t row = 0; row < keys.size(); ++row) {
      keys[row] = hash_bytes(bytes_of(std::array{keys[row], next[row]}));
    }
  }
}

}  // namespace feedmill
