#include "exec/load_files.h"

#include <arrow/record_batch.h>
#include <arrow/type.h>
#include <fmt/format.h>

#include <deque>
#include <map>
#include <set>

#include "base/fail.h"
#include "base/job.h"
#include "base/recycling_pool.h"
#include "exec/stream_scheduler.h"
#include "io/byte_source.h"
#include "store/file_identities.h"

namespace feedmill {
namespace {

constexpr size_t kIdleBytesPerThread = 48 * kMiB;
constexpr size_t kMaxWarnings = 20;

Digest digest_of(const SchemaPtr& schema) {
  if (!schema) return {};
  return Key("schema").text(schema->ToString()).text(schema->metadata_fingerprint()).finish();
}

// Whether a batch needs at most another order of its columns.
bool fits(const arrow::Schema& found, const arrow::Schema& wanted) {
  return found.num_fields() == wanted.num_fields() &&
         std::ranges::all_of(wanted.fields(), [&](const FieldPtr& field) {
           return field->Equals(found.GetFieldByName(field->name()), true);
         });
}

DataFile examine(const Path& path) {
  const std::optional<FileStatus> status = file_system().status(path);
  if (!status) fail(ErrorKind::kNotFound, "there is no file {}", path.string());
  if (status->kind != FileKind::kRegular) {
    fail(ErrorKind::kInvalidArgument, "{} is not a regular file", path.string());
  }
  return {path, *status};
}

// What one reader gives. Chunks are known by their numbers.
struct Part {
  std::unique_ptr<BatchReader> reader;
  size_t chunks_taken = 0;
  std::map<size_t, Unit> units;
  std::set<size_t> too_narrow;
};

struct Input {
  DataFile file;
  size_t split = 0;
  std::optional<Digest> identity;
  std::vector<Part> parts;
};

class LoadJob {
 public:
  LoadJob(const BatchFormat& format, const std::vector<std::vector<Path>>& splits,
          const Destination& destination)
      : format_(format),
        splits_(splits.size()),
        recipe_(format.recipe().add("features", digest_of(format.features()))),
        step_(destination, recipe_.key()),
        cache_(destination.cache),
        identities_(cache_),
        pool_(kIdleBytesPerThread * thread_count()),
        context_{is_in_memory() ? arrow::default_memory_pool() : &pool_,
                 [this] {
                   file_system().create_folders(cache_.section("scratch"));
                   return cache_.section("scratch");
                 },
                 std::bind_front(&LoadJob::warn, this)} {
    for (size_t split = 0; split < splits_; ++split) {
      for (const Path& path : splits[split]) {
        const DataFile file = examine(path);
        inputs_.push_back({file, split, identities_.find(path, file.status), {}});
      }
    }
  }

  LoadedFiles run() {
    std::optional<Results> results = find_results();
    if (!results) results = build();
    if (warning_count_ > warnings_.size()) {
      warnings_.push_back(fmt::format("and {} more", warning_count_ - warnings_.size()));
    }
    return {make_tables(*results), std::move(warnings_)};
  }

 private:
  using Results = std::vector<std::vector<Unit>>;  // For each split.

  struct Stream {
    Input* input;
    size_t part;
  };

  bool is_in_memory() const { return step_.destination().mode == Destination::Mode::kMemory; }

  void warn(std::string message) {
    const std::scoped_lock lock(mutex_);
    if (is_second_pass_) return;
    if (warning_count_++ < kMaxWarnings) warnings_.push_back(std::move(message));
  }

  // Stands for the content of the files of a split.
  Digest files_digest(size_t split) const {
    Key key("files");
    for (const Input& input : inputs_) {
      if (input.split == split)
        key.digest(*input.identity).text(format_.name_hint(input.file.path));
    }
    return key.finish();
  }

  // The other splits count too, since they have a say in the types.
  Recipe recipe_of(size_t split) const {
    Recipe recipe = recipe_;
    for (const Input& input : inputs_) {
      Key file("file");
      file.digest(*input.identity).text(format_.name_hint(input.file.path));
      recipe.add("file", file.number(static_cast<int64_t>(input.split)).finish(),
                 input.file.path.string());
    }
    return recipe.add("split", std::to_string(split));
  }

  std::optional<Results> find_results() const {
    if (std::ranges::any_of(inputs_, [](const Input& input) { return !input.identity; })) return {};
    Results results;
    for (size_t split = 0; split < splits_; ++split) {
      std::optional<std::vector<Unit>> units = step_.find_result(recipe_of(split));
      if (!units) return {};
      results.push_back(std::move(*units));
    }
    return results;
  }

  std::vector<Table> make_tables(const Results& results) const {
    std::vector<arrow::RecordBatchVector> splits;
    SchemaPtr schema = format_.features();
    for (const std::vector<Unit>& units : results) {
      splits.push_back(step_.read(units));
      if (!schema && !units.empty()) schema = splits.back().front()->schema()->RemoveMetadata();
    }
    if (!schema) schema = arrow::schema(arrow::FieldVector());

    std::vector<Table> tables;
    for (arrow::RecordBatchVector& batches : splits) {
      std::erase_if(batches, [](const BatchPtr& batch) { return batch->num_rows() == 0; });
      for (BatchPtr& batch : batches) {
        arrow::ArrayDataVector columns;
        for (const FieldPtr& field : schema->fields()) {
          columns.push_back(batch->column_data(batch->schema()->GetFieldIndex(field->name())));
        }
        batch = arrow::RecordBatch::Make(schema, batch->num_rows(), std::move(columns));
      }
      Key fingerprint("loaded");
      fingerprint.digest(recipe_.key())
          .digest(files_digest(tables.size()))
          .digest(digest_of(schema));
      tables.push_back(Table::from_batches(schema, batches, step_.origin(fingerprint.finish())));
    }
    return tables;
  }

  Results build() {
    std::vector<Input*> inputs;
    inputs.reserve(inputs_.size());
    for (Input& input : inputs_) inputs.push_back(&input);
    read_chunks(inputs, format_.features());
    if (!format_.features()) widen_narrow_chunks();

    Results results(splits_);
    for_each_unit([&](Input& input, Part&, size_t, const Unit& unit) {
      results[input.split].push_back(unit);
    });
    for (size_t split = 0; split < splits_; ++split) {
      results[split] = step_.publish(recipe_of(split), std::move(results[split]));
    }
    return results;
  }

  template <class Visit>
  void for_each_unit(const Visit& visit) {
    for (Input& input : inputs_) {
      for (Part& part : input.parts) {
        for (const auto& [number, unit] : part.units) visit(input, part, number, unit);
      }
    }
  }

  void widen_narrow_chunks() {
    std::vector<SchemaPtr> schemas;  // A run of units with equal schemas has one entry.
    std::vector<size_t> schema_of_unit;
    for_each_unit([&](Input&, Part&, size_t, const Unit& unit) {
      const SchemaPtr schema = step_.read(unit)->schema();
      if (schemas.empty() || !schema->Equals(*schemas.back(), true)) schemas.push_back(schema);
      schema_of_unit.push_back(schemas.size() - 1);
    });
    if (schemas.empty()) return;
    const SchemaPtr unified = format_.unify(schemas);

    std::vector<Input*> inputs;
    auto index = schema_of_unit.begin();
    for_each_unit([&](Input& input, Part& part, size_t number, const Unit&) {
      if (fits(*schemas[*index++], *unified)) return;
      part.too_narrow.insert(number);
      if (inputs.empty() || inputs.back() != &input) inputs.push_back(&input);
    });
    is_second_pass_ = true;
    if (!inputs.empty()) read_chunks(inputs, unified);
  }

  void identify(Input& input, Digest content) {
    input.file.check_unchanged();
    input.identity = content;
    identities_.remember(input.file.path, input.file.status, content);
  }

  // A chunk that is not text is known by its place in the file, so such a file is hashed first.
  void open(Input& input) {
    if (!format_.is_text() && !input.identity)
      identify(input, FileSource(input.file.path).finish());
    BatchReaders readers = format_.open(input.file, context_);
    if (is_second_pass_) input.file.check_unchanged();
    input.parts.resize(readers.size());
    for (size_t index = 0; Part& part : input.parts) {
      part.reader = std::move(readers[index++]);
      part.chunks_taken = 0;
    }
  }

  static Digest key_by_place(Stream stream, size_t number, bool is_last, Digest schema) {
    return Key("place")
        .digest(*stream.input->identity)
        .number(static_cast<int64_t>(stream.part))
        .number(static_cast<int64_t>(number))
        .number(is_last ? 1 : 0)
        .digest(schema)
        .finish();
  }

  // Spares the decoding of a part whose chunks were all finished before.
  bool take_finished_part(Stream stream, Digest schema) const {
    if (format_.is_text() || is_second_pass_) return false;
    std::map<size_t, Unit> units;
    for (bool is_last = false; !is_last;) {
      std::optional<Unit> unit = step_.find_unit(key_by_place(stream, units.size(), false, schema));
      is_last = !unit;
      if (is_last) unit = step_.find_unit(key_by_place(stream, units.size(), true, schema));
      if (!unit) return false;
      units.emplace(units.size(), std::move(*unit));
    }
    stream.input->parts[stream.part].units = std::move(units);
    return true;
  }

  void read_chunks(const std::vector<Input*>& inputs, const SchemaPtr& schema) {
    Job opening("Opening files", "files", inputs.size());
    opening.for_each(inputs.size(), [&](size_t index) {
      open(*inputs[index]);
      opening.advance(1);
    });

    std::vector<Stream> streams;
    uint64_t size = 0;
    const Digest schema_digest = digest_of(schema);
    for (Input* input : inputs) {
      for (size_t part = 0; part < input->parts.size(); ++part) {
        if (is_second_pass_ && input->parts[part].too_narrow.empty()) continue;
        if (take_finished_part({input, part}, schema_digest)) continue;
        if (streams.empty() || streams.back().input != input) size += input->file.status.size;
        streams.push_back({input, part});
      }
    }

    StreamScheduler scheduler(streams.size());
    Job job(is_second_pass_ ? "Widening types" : "Loading", "B", size);
    try {
      job.run(streams.empty() ? 0 : thread_count(),
              [&](size_t) { work(streams, scheduler, schema, job); });
      scheduler.rethrow_failure();
    } catch (...) {
      save_identities();
      throw;
    }
    save_identities();
    for (Input* input : inputs) {
      input->file.check_unchanged();
      for (Part& part : input->parts) part.reader.reset();
    }
  }

  void save_identities() {
    if (!is_in_memory()) identities_.save();
  }

  void work(std::span<const Stream> streams, StreamScheduler& scheduler, const SchemaPtr& schema,
            Job& job) {
    Step::Writer writer(step_);
    const Digest schema_digest = digest_of(schema);
    BatchChunk chunk;
    Stream stream{};
    Part* part = nullptr;
    size_t number = 0;
    bool has_more = false;
    const auto take = [&](size_t index) {
      stream = streams[index];
      part = &stream.input->parts[stream.part];
      number = part->chunks_taken++;
      chunk.decoded.reset();
      has_more = part->reader->read(chunk);
      if (is_second_pass_) return has_more && number < *part->too_narrow.rbegin();
      if (part->reader->identity) identify(*stream.input, *part->reader->identity);
      return has_more;
    };
    const auto find_or_parse = [&]() -> std::optional<Unit> {
      if (!format_.is_text()) stream.input->file.check_unchanged();
      const Digest key = format_.is_text() ? Key("text")
                                                 .digest(chunk.context)
                                                 .digest(hash_bytes(bytes_of(chunk.bytes)))
                                                 .digest(schema_digest)
                                                 .finish()
                                           : key_by_place(stream, number, !has_more, schema_digest);
      if (std::optional<Unit> known = step_.find_unit(key)) return known;
      const BatchPtr batch = part->reader->parse(chunk, schema);
      return batch ? std::optional(writer.put(key, batch)) : std::nullopt;
    };
    scheduler.serve(take, [&] {
      if (!is_second_pass_ || part->too_narrow.contains(number)) {
        if (std::optional<Unit> unit = find_or_parse()) {
          const std::scoped_lock lock(mutex_);
          part->units[number] = std::move(*unit);
        }
      }
      job.advance(chunk.file_bytes);
    });
    writer.seal();
  }

  const BatchFormat& format_;
  const size_t splits_;
  const Recipe recipe_;
  const Step step_;
  const Cache cache_;
  FileIdentities identities_;
  RecyclingPool pool_;
  const BatchContext context_;
  std::deque<Input> inputs_;
  bool is_second_pass_ = false;
  std::mutex mutex_;  // Guards the parts' units and the warnings.
  std::vector<std::string> warnings_;
  size_t warning_count_ = 0;
};

}  // namespace

LoadedFiles load_files(const BatchFormat& format, const std::vector<std::vector<Path>>& splits,
                       const Destination& destination) {
  return LoadJob(format, splits, destination).run();
}

}  // namespace feedmill
