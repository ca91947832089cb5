#pragma once

#include <functional>
#include <mutex>
#include <optional>
#include <span>
#include <vector>

#include "base/recipe.h"
#include "store/journal.h"
#include "store/lease.h"
#include "table/table.h"

namespace feedmill {

/// Where an operation puts the batches that it makes.
struct Destination {
  enum class Mode : uint8_t {
    kMemory,
    kReuse,      ///< The cache, taking what it already has.
    kRefresh,    ///< The cache, replacing what it has.
    kTemporary,  ///< The cache's disk, for this process and its children alone.
  };

  /// The default for what is made from a table.
  static Destination of(const Table& table) {
    const Path& cache = table.origin().cache;
    return {cache.empty() ? Mode::kMemory : Mode::kReuse, cache, table.origin().source()};
  }

  Mode mode = Mode::kReuse;
  Path cache;          ///< Empty for the default cache.
  Digest source = {};  ///< Of the table that the result is made from, if there is one.
};

/// The result of one unit of work: a batch that is in the cache, or held in memory.
struct Unit {
  Extent extent;  ///< Its count is the batch's rows, and its checksum stands for its content.
  std::shared_ptr<arrow::RecordBatch> held = nullptr;
  std::shared_ptr<arrow::Buffer> held_bytes = nullptr;
};

/// A unit as bytes for another process, which has the same cache.
std::string write_unit(const Unit& unit);
Unit read_unit(std::string_view bytes);

/// One run of an operation whose result is a list of batches. Their schemas, with metadata, are
/// stored with them and may differ. Thread-safe.
class Step {
 public:
  /// Finished units are shared by all steps with the same `scope`, whether or not these ended.
  /// Nothing in the scope is pruned while the step lives.
  Step(Destination destination, Digest scope);

  /// The finished result, if it may be reused and is whole.
  std::optional<std::vector<Unit>> find_result(const Recipe& recipe,
                                               const ObservationCheck& holds = {}) const;
  /// A unit that was finished before this step began, if it may be reused.
  std::optional<Unit> find_unit(Digest key) const;
  /// All of them, for an operation whose runs may differ in what they store under one key.
  std::vector<Unit> find_units(Digest key) const;

  /// One thread's way to store units. Call seal() when done, also after a failure.
  class Writer {
   public:
    explicit Writer(const Step& step);

    /// Once this returns, the batch's memory may be reused, unless the destination is kMemory.
    Unit put(Digest key, const std::shared_ptr<arrow::RecordBatch>& batch);
    /// For a unit that is no batch.
    Unit put_bytes(Digest key, std::string_view bytes, int64_t count);
    void seal();

   private:
    std::optional<JournalWriter> journal_;
  };

  /// A unit's batch, mapped from the cache. Its writer must have been sealed.
  std::shared_ptr<arrow::RecordBatch> read(const Unit& unit) const;
  arrow::RecordBatchVector read(std::span<const Unit> units) const;
  std::shared_ptr<arrow::Buffer> read_bytes(const Unit& unit) const;

  /// Records the result, and returns it: these units or, if another process was first, its own.
  std::vector<Unit> publish(const Recipe& recipe, std::vector<Unit> units) const;

  /// The origin for a table made of this step's result.
  Origin origin(Digest fingerprint) const;
  const Destination& destination() const { return destination_; }

 private:
  Destination destination_;
  Digest scope_;
  std::optional<Cache> cache_;
  std::optional<Lease> lease_;
  mutable std::once_flag journal_opened_;
  mutable std::optional<Journal> journal_;
  mutable std::mutex mutex_;
  mutable std::unordered_map<Digest, std::shared_ptr<arrow::Buffer>> blobs_;
};

using StoreUnit = std::function<Unit(size_t index, Digest key, Step::Writer& writer)>;

/// Finds a deterministic result, or else stores each unfinished unit, on all cores, and publishes
/// it. Each thread calls `start_worker` once. `cut` stands for how the input was cut into units.
std::vector<Unit> run_units(const Step& step, const Recipe& recipe, std::string_view stage,
                            size_t count, Digest cut,
                            const std::function<StoreUnit()>& start_worker);

using MakeBatch = std::function<std::shared_ptr<arrow::RecordBatch>(size_t unit)>;

/// The usual way to run a deterministic operation: finds its result, or else calls `make` for each
/// unfinished unit, on all cores, with progress under the name `stage`.
Table build_table(const Recipe& recipe, const Destination& destination, std::string_view stage,
                  const std::shared_ptr<arrow::Schema>& schema, size_t units, const MakeBatch& make,
                  Digest cut = {});

using TransformBatch =
    std::function<std::shared_ptr<arrow::RecordBatch>(const std::shared_ptr<arrow::RecordBatch>&)>;

/// build_table() for an operation that works batch by batch. Adds the input to the recipe.
Table transform_table(const Table& input, Recipe recipe, const Destination& destination,
                      std::string_view stage, const std::shared_ptr<arrow::Schema>& schema,
                      const TransformBatch& transform);

}  // namespace feedmill
