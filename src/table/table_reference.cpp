#include "table/table_reference.h"

#include <arrow/array/array_base.h>
#include <arrow/array/util.h>
#include <arrow/extension_type.h>
#include <arrow/io/memory.h>
#include <arrow/ipc/dictionary.h>
#include <arrow/ipc/reader.h>
#include <arrow/ipc/writer.h>

#include <map>

#include "base/arrow_buffer.h"
#include "base/fail.h"
#include "table/columns.h"
#include "table/mapped_buffer.h"
#include "table/token_column.h"

// A reference is the table's tree of columns, arrays and buffers, written depth first. Whatever
// the tree shares is written once, under a number by which it is named from then on.

namespace feedmill {
namespace {

using BufferPtr = std::shared_ptr<arrow::Buffer>;
using TypePtr = std::shared_ptr<arrow::DataType>;

constexpr std::string_view kFormat = "feedmill table 1";
enum ColumnKind : uint8_t { kArrays, kIndexed, kJoined, kTokens };
enum BufferKind : uint8_t { kAbsent, kInline, kMapped };

class ReferenceWriter {
 public:
  enum class Goal : uint8_t { kWholeReference, kFilesOnly };

  ReferenceWriter(const Table& table, Goal goal) : goal_(goal) {
    text(kFormat);
    text(std::string_view(*check(arrow::ipc::SerializeSchema(*table.schema()))));
    text(bytes_of(std::span(&table.origin().fingerprint, 1)));
    text(table.origin().cache.native());
    text(bytes_of(std::span(&table.origin().made_from, 1)));
    for (const ColumnPtr& values : table.columns()) column(*values);
  }

  std::string bytes;
  std::vector<Path> files;

 private:
  void number(int64_t value) { bytes += bytes_of(std::span(&value, 1)); }

  void text(std::string_view value) {
    number(std::ssize(value));
    if (goal_ == Goal::kWholeReference) bytes += value;
  }

  // Writes the object's number, and returns whether it is new.
  bool introduce(const void* object) {
    const auto [entry, is_new] = numbers_.try_emplace(object, std::ssize(numbers_));
    number(entry->second);
    return is_new;
  }

  // A mapping outlives its file, as when a dataset is saved over its own source.
  bool is_in_place(const MappedBuffer& file) {
    const auto [entry, is_new] = in_place_.try_emplace(&file, true);
    if (is_new && goal_ == Goal::kWholeReference) {
      const std::optional<FileStatus> now = file_system().status(file.path());
      entry->second =
          now && now->modified_ns == file.status().modified_ns && now->inode == file.status().inode;
    }
    return entry->second;
  }

  void buffer(const BufferPtr& data) {
    const MappedBuffer* file = data ? MappedBuffer::behind(*data) : nullptr;
    if (!data) {
      number(kAbsent);
    } else if (file == nullptr || !is_in_place(*file)) {
      number(kInline);
      if (introduce(data.get())) text(std::string_view(*data));
    } else {
      number(kMapped);
      if (introduce(file)) {
        text(file->path().native());
        number(file->status().modified_ns);
        number(file->size());
        if (std::ranges::find(files, file->path()) == files.end()) files.push_back(file->path());
      }
      number(data->data() - file->data());
      number(data->size());
    }
  }

  void array(const arrow::ArrayData& data) {
    for (const int64_t value :
         {data.length, data.null_count.load(), data.offset, std::ssize(data.buffers)}) {
      number(value);
    }
    for (const BufferPtr& part : data.buffers) buffer(part);
    for (const auto& child : data.child_data) array(*child);
    if (data.dictionary) array(*data.dictionary);
  }

  void index(const RowIndex& rows) {
    buffer(rows.buffer());
    number(rows.size() > 0 ? rows[0] : 0);
    number(rows.size());
    number(rows.size() > 1 ? rows[1] - rows[0] : 1);
  }

  void tokens(const TokenColumn& view) {
    number(view.block_size());
    number(view.tokens() < view.stream()->tokens() ? 1 : 0);
    number(static_cast<int64_t>(view.stream()->id_size()));
    number(std::ssize(view.stream()->pieces()));
    for (const TokenStream::Piece& piece : view.stream()->pieces()) {
      buffer(piece.bytes);
      number(piece.tokens);
    }
  }

  void column(const Column& values) {
    if (!introduce(&values)) return;
    if (const auto* arrays = dynamic_cast<const ArrayColumn*>(&values)) {
      number(kArrays);
      number(std::ssize(arrays->chunks()));
      for (const auto& chunk : arrays->chunks()) array(*chunk);
    } else if (const auto* indexed = dynamic_cast<const IndexedColumn*>(&values)) {
      number(kIndexed);
      column(*indexed->base());
      index(indexed->rows());
    } else if (const auto* joined = dynamic_cast<const JoinedColumn*>(&values)) {
      number(kJoined);
      number(std::ssize(joined->parts()));
      for (const ColumnPtr& part : joined->parts()) column(*part);
    } else {
      number(kTokens);
      tokens(dynamic_cast<const TokenColumn&>(values));
    }
  }

  Goal goal_;
  std::map<const void*, int64_t> numbers_;
  std::map<const MappedBuffer*, bool> in_place_;
};

class ReferenceReader {
 public:
  explicit ReferenceReader(std::string_view bytes) : rest_(bytes) {}

  Table table() {
    if (text() != kFormat) fail_unreadable();
    arrow::io::BufferReader schema_bytes(arrow::Buffer::FromString(std::string(text())));
    arrow::ipc::DictionaryMemo dictionaries;
    const auto schema = check(arrow::ipc::ReadSchema(&schema_bytes, &dictionaries));
    Origin origin{load<Digest>(text().data()), text(), load<Digest>(text().data())};
    std::vector<ColumnPtr> columns;
    for (const auto& field : schema->fields()) columns.push_back(column(field->type()));
    return {schema, std::move(columns), std::move(origin)};
  }

 private:
  [[noreturn]] static void fail_unreadable() {
    fail(ErrorKind::kBadData,
         "the pickled dataset is damaged, or from another version of feedmill");
  }

  std::string_view take(size_t size) {
    if (size > rest_.size()) fail_unreadable();
    return std::exchange(rest_, rest_.substr(size)).substr(0, size);
  }
  int64_t number() { return load<int64_t>(take(sizeof(int64_t)).data()); }
  std::string_view text() { return take(static_cast<size_t>(number())); }

  BufferPtr map_file() {
    const auto file = MappedBuffer::open(text());
    if (number() != file->status().modified_ns || number() != file->size()) {
      fail(ErrorKind::kBadData, "{} has changed since its dataset was opened",
           file->path().string());
    }
    return file;
  }

  BufferPtr buffer() {
    const int64_t kind = number();
    if (kind == kAbsent) return nullptr;
    BufferPtr& known = buffers_[number()];
    if (kind == kInline) {
      if (!known) known = copy_to_buffer(text());
      return known;
    }
    if (!known) known = map_file();
    const int64_t offset = number();
    return check(arrow::SliceBufferSafe(known, offset, number()));
  }

  std::shared_ptr<arrow::ArrayData> array(const TypePtr& type) {
    auto data = std::make_shared<arrow::ArrayData>(type, number());
    data->null_count = number();
    data->offset = number();
    for (int64_t count = number(); count > 0; --count) data->buffers.push_back(buffer());
    const auto* extension = dynamic_cast<const arrow::ExtensionType*>(type.get());
    const arrow::DataType& storage = extension != nullptr ? *extension->storage_type() : *type;
    for (const auto& child : storage.fields()) data->child_data.push_back(array(child->type()));
    if (const auto* dictionary = dynamic_cast<const arrow::DictionaryType*>(&storage)) {
      data->dictionary = array(dictionary->value_type());
    }
    return data;
  }

  RowIndex index() {
    const BufferPtr list = buffer();
    const int64_t first = number();
    const int64_t count = number();
    const int64_t step = number();
    return list ? RowIndex::list(list) : RowIndex::range(first, count, step);
  }

  ColumnPtr tokens() {
    const int64_t block_size = number();
    const bool drop_last = number() != 0;
    const auto id_size = static_cast<size_t>(number());
    std::vector<TokenStream::Piece> pieces;
    for (int64_t count = number(); count > 0; --count) pieces.push_back({buffer(), number()});
    return std::make_shared<TokenColumn>(std::make_shared<TokenStream>(std::move(pieces), id_size),
                                         block_size, drop_last);
  }

  ColumnPtr new_column(const TypePtr& type) {
    const int64_t kind = number();
    if (kind == kTokens) return tokens();
    if (kind == kIndexed) {
      const ColumnPtr base = column(type);
      return std::make_shared<IndexedColumn>(base, index());
    }
    if (kind == kJoined) {
      std::vector<ColumnPtr> parts;
      for (int64_t count = number(); count > 0; --count) parts.push_back(column(type));
      return std::make_shared<JoinedColumn>(type, parts);
    }
    arrow::ArrayVector chunks;
    for (int64_t count = number(); count > 0; --count)
      chunks.push_back(arrow::MakeArray(array(type)));
    return std::make_shared<ArrayColumn>(type, chunks);
  }

  ColumnPtr column(const TypePtr& type) {
    ColumnPtr& known = columns_[number()];
    if (!known) known = new_column(type);
    return known;
  }

  std::string_view rest_;
  std::map<int64_t, BufferPtr> buffers_;
  std::map<int64_t, ColumnPtr> columns_;
};

}  // namespace

std::string write_reference(const Table& table) {
  return ReferenceWriter(table, ReferenceWriter::Goal::kWholeReference).bytes;
}

Table read_reference(std::string_view reference) { return ReferenceReader(reference).table(); }

std::vector<Path> mapped_files(const Table& table) {
  return ReferenceWriter(table, ReferenceWriter::Goal::kFilesOnly).files;
}

}  // namespace feedmill
