#include "exec/tokenize_files.h"

#include <algorithm>
#include <deque>
#include <map>

#include "base/fail.h"
#include "base/job.h"
#include "base/key.h"
#include "exec/step.h"
#include "exec/stream_scheduler.h"
#include "io/byte_source.h"
#include "io/document_reader.h"
#include "ops/tokenize_documents.h"
#include "store/file_identities.h"
#include "store/journal.h"

namespace feedmill {
namespace {

// Stands for the options that bear on a file of this format.
Digest reading_key(FileFormat format, const DocumentOptions& options) {
  Key key("read");
  key.number(static_cast<int64_t>(format));
  if (format != FileFormat::kParquet) key.text(options.encoding);
  if (format == FileFormat::kText)
    return key.number(static_cast<int64_t>(options.sample_by)).finish();
  return key.text(options.column).number(options.skip_null ? 1 : 0).finish();
}

// A file on its way to becoming extents.
struct Input {
  Input(DataFile found, const DocumentOptions& options)
      : file(std::move(found)),
        format(options.format ? *options.format : format_of(file.path)),
        reading(reading_key(format, options)) {}

  Digest key() const {
    return Key("file").digest(reading).digest(identity.value_or(Digest())).finish();
  }
  // In the journal if a file of this size was seen, which may have been this one by another name.
  Digest size_key() const {
    return Key("size").digest(reading).number(static_cast<int64_t>(file.status.size)).finish();
  }

  DataFile file;
  FileFormat format;
  Digest reading;
  std::optional<Digest> identity;
  std::vector<Extent> extents;

  // While it is being read:
  DocumentReaders readers;
  std::map<std::pair<size_t, uint64_t>, Extent> finished_chunks;  // By reader and position.
  size_t unfinished = 0;  // Readers that have not ended, and chunks that are being worked on.
  bool was_tokenized = false;
};

class FileJob {
 public:
  FileJob(const std::vector<std::string>& patterns, const DocumentOptions& options,
          const Pipeline& pipeline, std::optional<TokenId> eos, const Cache& cache)
      : pipeline_(pipeline),
        eos_(eos),
        cache_(cache),
        recipe_(tokenize_recipe(pipeline, eos)),
        step_({Destination::Mode::kReuse, cache.folder()}, recipe_),
        context_{options, std::bind_front(&Pipeline::find_last_cut, &pipeline),
                 [&cache] {
                   file_system().create_folders(cache.section("scratch"));
                   return cache.section("scratch");
                 }},
        identities_(cache) {
    for (DataFile& file : find_data_files(patterns, cache.contents(), !options.format)) {
      Input& input = inputs_.emplace_back(std::move(file), options);
      input.identity = identities_.find(input.file.path, input.file.status);
    }
    if (options.column != DocumentOptions().column &&
        std::ranges::count(inputs_, FileFormat::kText, &Input::format) == std::ssize(inputs_)) {
      fail(ErrorKind::kInvalidArgument,
           "there are only text files, which have no column '{}'; if they are JSON, say so with "
           "format= (--format)",
           options.column);
    }
  }

  TokenizedFiles run() {
    std::optional<std::vector<Extent>> extents;
    if (std::ranges::all_of(inputs_,
                            [](const Input& input) { return input.identity.has_value(); })) {
      extents = cache_.find(result_recipe().key());
    }
    if (!extents) extents = build();
    return {map_stream(*extents), result_recipe().key(), std::ssize(inputs_),
            std::ranges::count(inputs_, true, &Input::was_tokenized), bytes_tokenized_};
  }

 private:
  struct Stream {
    Input* input;
    size_t reader;
  };

  Recipe result_recipe() const {
    Recipe recipe("prepare", 1);
    recipe.add("tokenizer or end-of-text id", recipe_);
    std::optional<Digest> reading;
    for (const Input& input : inputs_) {
      if (std::exchange(reading, input.reading) != input.reading)
        recipe.add("reading options", input.reading);
      recipe.add("file", input.identity.value_or(Digest()), input.file.path.string());
    }
    return recipe;
  }

  std::shared_ptr<const TokenStream> map_stream(std::span<const Extent> extents) const {
    std::vector<TokenStream::Piece> pieces;
    for (const Extent& extent : extents)
      pieces.push_back({step_.read_bytes({extent}), extent.count});
    const size_t id_size = pipeline_.ids_fit_16_bits() ? sizeof(uint16_t) : sizeof(int32_t);
    return std::make_shared<const TokenStream>(std::move(pieces), id_size);
  }

  std::vector<Extent> build() {
    const Journal journal(cache_, recipe_);
    Job planning("Checking files", "files", inputs_.size());
    planning.for_each(inputs_.size(), [&](size_t index) {
      plan(inputs_[index], journal);
      planning.advance(1);
    });
    tokenize_the_rest(journal);

    std::vector<Extent> extents;
    for (Input& input : inputs_) {
      std::ranges::copy(std::exchange(input.extents, {}), std::back_inserter(extents));
    }
    return cache_.publish(Manifest::of(result_recipe(), recipe_, {}, std::move(extents)));
  }

  // Takes the file's extents from the journal, or else gives it readers.
  void plan(Input& input, const Journal& journal) {
    // Hashing first spares all else on a file seen before, but would be a second read of a new one.
    if (!input.identity && journal.find(input.size_key())) {
      identify(input, FileSource(input.file.path).finish());
    }
    if (const auto known = input.identity ? journal.find(input.key()) : std::nullopt) {
      input.extents.assign(known->begin(), known->end());
      return;
    }
    switch (input.format) {
      case FileFormat::kText:
        input.readers = open_text_documents(input.file, context_);
        break;
      case FileFormat::kJson:
        input.readers = open_json_documents(input.file, context_);
        break;
      case FileFormat::kParquet:
        input.readers = open_parquet_documents(input.file, context_);
        break;
    }
    input.unfinished = input.readers.size();
  }

  void identify(Input& input, Digest content) {
    input.file.check_unchanged();
    input.identity = content;
    identities_.remember(input.file.path, input.file.status, content);
  }

  void tokenize_the_rest(const Journal& journal) {
    std::vector<Stream> streams;
    uint64_t size = 0;
    for (Input& input : inputs_) {
      for (size_t reader = 0; reader < input.readers.size(); ++reader)
        streams.push_back({&input, reader});
      if (!input.readers.empty()) size += input.file.status.size;
    }
    StreamScheduler scheduler(streams.size());
    Job job("Tokenizing", "B", size);
    const auto work =
        pipeline_.ids_fit_16_bits() ? &FileJob::work<uint16_t> : &FileJob::work<int32_t>;
    try {
      job.run(streams.empty() ? 0 : thread_count(),
              [&](size_t) { (this->*work)(streams, scheduler, journal, job); });
      scheduler.rethrow_failure();
    } catch (...) {
      identities_.save();
      throw;
    }
    identities_.save();
  }

  template <class Id>
  void work(std::span<const Stream> streams, StreamScheduler& scheduler, const Journal& journal,
            Job& job) {
    JournalWriter writer(cache_, recipe_);
    DocumentTokenizer<Id> tokenizer(pipeline_, eos_);
    Chunk chunk;
    Stream stream{};
    const auto take = [&](size_t index) {
      stream = streams[index];
      const bool has_more = stream.input->readers[stream.reader]->read(chunk);
      const std::scoped_lock lock(mutex_);
      if (has_more) ++stream.input->unfinished;  // Else the chunk takes its reader's place.
      return has_more;
    };
    const auto find_or_tokenize = [&] {
      Input& input = *stream.input;
      const Digest key = Key("chunk")
                             .digest(input.reading)
                             .digest(hash_bytes(bytes_of(chunk.bytes)))
                             .number(chunk.is_open ? 1 : 0)
                             .finish();
      if (const auto known = journal.find(key)) return known->front();
      tokenizer.start_piece();
      input.readers[stream.reader]->parse(chunk,
                                          std::bind_front(&DocumentTokenizer<Id>::add, &tokenizer));
      const auto piece = tokenizer.finish_piece();
      const Extent extent = writer.store(key, {&piece.bytes, 1}, piece.tokens);
      const std::scoped_lock lock(mutex_);
      input.was_tokenized = true;
      bytes_tokenized_ += std::ssize(chunk.bytes);
      return extent;
    };
    scheduler.serve(take, [&] {
      const Extent extent = chunk.bytes.empty() ? Extent() : find_or_tokenize();
      job.advance(chunk.file_bytes);
      if (finish_chunk(stream, chunk.position, extent)) finish_file(*stream.input, writer);
    });
    writer.seal();
  }

  // Returns whether that was the last of the file's work.
  bool finish_chunk(Stream stream, uint64_t position, const Extent& extent) {
    const std::scoped_lock lock(mutex_);
    if (extent.size > 0) stream.input->finished_chunks[{stream.reader, position}] = extent;
    return --stream.input->unfinished == 0;
  }

  void finish_file(Input& input, JournalWriter& writer) {
    for (const auto& reader : std::exchange(input.readers, {})) {
      if (reader->identity) identify(input, *reader->identity);
    }
    for (const auto& [place, extent] : std::exchange(input.finished_chunks, {})) {
      input.extents.push_back(extent);
    }
    writer.name(input.key(), input.extents);
    writer.name(input.size_key(), {});
  }

  const Pipeline& pipeline_;
  const std::optional<TokenId> eos_;
  const Cache& cache_;
  const Digest recipe_;
  const Step step_;  // Holds the lease, and maps the result.
  const ReadContext context_;
  FileIdentities identities_;
  std::deque<Input> inputs_;
  std::mutex mutex_;  // Guards what the workers change in the inputs, and the count.
  int64_t bytes_tokenized_ = 0;
};

}  // namespace

TokenizedFiles tokenize_files(const std::vector<std::string>& patterns,
                              const DocumentOptions& options, const Pipeline& pipeline,
                              std::optional<TokenId> eos, const Cache& cache) {
  return FileJob(patterns, options, pipeline, eos, cache).run();
}

}  // namespace feedmill
