#pragma once

#include <arrow/type_fwd.h>

#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "base/recipe.h"
#include "io/chunk.h"
#include "io/data_files.h"
#include "table/features.h"

// Reading files as record batches, in two steps: a serial one that cuts a file into chunks, and a
// parallel one that parses them.

namespace feedmill {

using BatchPtr = std::shared_ptr<arrow::RecordBatch>;

struct BatchChunk : Chunk {
  /// Stands for all that parsing takes from elsewhere in the file, such as a header.
  Digest context;
  /// How the records stand in `bytes`, in a format that has several ways.
  uint8_t layout = 0;
  /// The offsets in `bytes` of records that are no rows, ascending.
  std::vector<size_t> skipped;
  /// In place of `bytes`, in a format whose batches can only be decoded one after another.
  BatchPtr decoded;
};

/// As chunk_size_at(), but growing sooner: each batch of a table costs time whenever it is opened.
constexpr size_t batch_size_at(uint64_t offset) {
  return std::max(std::clamp<uint64_t>(offset / 8, 256 * kKiB, kMiB), chunk_size_at(offset / 2));
}

/// Reads the rows of a file or of a part of one.
class BatchReader {
 public:
  virtual ~BatchReader() = default;

  /// The serial part of reading. Returns whether more may follow.
  virtual bool read(BatchChunk& chunk) = 0;
  /// The parallel part: may run for many chunks at once, and beside read(). The batch has the
  /// given schema, or without one the types that suit this chunk alone. Null if the chunk has
  /// neither rows nor columns.
  virtual BatchPtr parse(const BatchChunk& chunk, const SchemaPtr& schema) const = 0;

  /// The identity of the file's content, once a file of a text format has been read to its end.
  std::optional<Digest> identity;
};

/// What readers need besides their file. Must outlive them.
struct BatchContext {
  arrow::MemoryPool* pool;
  /// Returns a folder for temporary files.
  std::function<Path()> scratch_folder;
  /// Tells the user of input that was passed over. Called from any thread.
  std::function<void(std::string message)> warn;
};

using BatchReaders = std::vector<std::unique_ptr<BatchReader>>;

/// A file format, with the options for reading it.
class BatchFormat {
 public:
  /// `features` are the columns that the user asked for, or null.
  explicit BatchFormat(SchemaPtr features) : features_(std::move(features)) {}
  virtual ~BatchFormat() = default;

  const SchemaPtr& features() const { return features_; }
  /// The format and its options, but for the features.
  virtual Recipe recipe() const = 0;
  /// Whatever in a file's name bears on its rows.
  virtual std::string_view name_hint(const Path& /*path*/) const { return {}; }
  /// Whether a chunk holds text, of which alone and its `context` the batch is made.
  virtual bool is_text() const { return true; }

  /// Readers for the parts of a file, in order; they can be read side by side. The arguments and
  /// this format must outlive them.
  virtual BatchReaders open(const DataFile& file, const BatchContext& context) const = 0;
  /// The schema for chunks that had these, at least one, when each was parsed by itself.
  virtual SchemaPtr unify(std::span<const SchemaPtr> schemas) const = 0;

 private:
  SchemaPtr features_;
};

/// As conform(), but calls `fail_in_row`, which must throw, for the first row that does not fit.
BatchPtr conform_rows(
    const BatchPtr& batch, const SchemaPtr& schema,
    const std::function<void(int64_t row, std::string_view problem)>& fail_in_row);

}  // namespace feedmill
