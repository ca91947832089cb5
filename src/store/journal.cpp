#include "store/journal.h"

#include <algorithm>
#include <unordered_set>
#include <utility>

#include "store/lease.h"
#include "store/record.h"

namespace feedmill {
namespace {

constexpr uint64_t kFirstBlobSize = 16 * kMiB;
constexpr uint64_t kLastBlobSize = kGiB;
constexpr std::chrono::seconds kLongestUnsealed{5};
constexpr std::string_view kAlignment("\0\0\0\0\0\0\0\0", 8);

Path folder_of(const Cache& cache, Digest recipe) {
  return cache.section("journals") / recipe.hex();
}

}  // namespace

std::optional<JournalEntries> JournalEntries::read(const Path& path) {
  std::optional<RecordReader> record = RecordReader::open(path);
  if (!record) return std::nullopt;
  return JournalEntries{record->next<Entry>(), record->next<Extent>()};
}

void JournalEntries::add(Digest key, std::span<const Extent> added) {
  entries.push_back({key, extents.size(), added.size()});
  extents.insert(extents.end(), added.begin(), added.end());
}

Journal::Journal(const Cache& cache, Digest recipe) {
  const Path folder = folder_of(cache, recipe);
  if (!file_system().status(folder)) return;
  BlobCheck blobs(cache);
  for (const std::string& name : file_system().list(folder)) {
    if (name.ends_with(StagedFile::kSuffix)) continue;
    const std::optional<JournalEntries> page = JournalEntries::read(folder / name);
    if (!page) continue;
    for (const JournalEntries::Entry& entry : page->entries) {
      if (blobs.holds(page->extents_of(entry))) known_.add(entry.key, page->extents_of(entry));
    }
  }
  std::ranges::sort(known_.entries, {}, &JournalEntries::Entry::key);
}

std::optional<std::span<const Extent>> Journal::find(Digest key) const {
  const auto entry = std::ranges::lower_bound(known_.entries, key, {}, &JournalEntries::Entry::key);
  if (entry == known_.entries.end() || entry->key != key) return std::nullopt;
  return known_.extents_of(*entry);
}

std::vector<std::span<const Extent>> Journal::find_all(Digest key) const {
  std::vector<std::span<const Extent>> found;
  for (const auto& entry :
       std::ranges::equal_range(known_.entries, key, {}, &JournalEntries::Entry::key))
    found.push_back(known_.extents_of(entry));
  return found;
}

void Journal::forget(const Cache& cache, Digest recipe, std::span<const Extent> dropped,
                     std::span<const Extent> kept) {
  std::unordered_set<Digest> blobs;
  for (const Extent& extent : dropped) blobs.insert(extent.blob);
  for (const Extent& extent : kept) blobs.erase(extent.blob);
  const Path folder = folder_of(cache, recipe);
  if (blobs.empty() || !file_system().status(folder)) return;
  const auto is_dropped = [&](const Extent& extent) { return blobs.contains(extent.blob); };
  for (const std::string& name : file_system().list(folder)) {
    if (name.ends_with(StagedFile::kSuffix)) continue;
    const std::optional<JournalEntries> page = JournalEntries::read(folder / name);
    if (page && std::ranges::any_of(page->extents, is_dropped)) file_system().remove(folder / name);
  }
}

Extent JournalWriter::store(Digest key, std::span<const std::string_view> parts, int64_t count) {
  if (!blob_) {
    blob_id_ = draw_relative(recipe_);
    file_system().create_folders(cache_.blob_path(blob_id_).parent_path());
    blob_ = std::make_unique<StagedFile>(cache_.blob_path(blob_id_));
    blob_started_ = Clock::now();
  }
  // Taken out while it is written, so that a failure leaves no torn blob to seal.
  std::unique_ptr<StagedFile> blob = std::move(blob_);
  blob->append(kAlignment.substr(0, -blob->size() % kAlignment.size()));
  const uint64_t offset = blob->size();
  ContentHasher content;
  for (const std::string_view part : parts) {
    content.update(part);
    blob->append(part);
  }
  const Extent extent{blob_id_, offset, blob->size() - offset, count, content.digest()};
  blob_ = std::move(blob);
  name(key, {&extent, 1});
  if (blob_->size() >= std::clamp(sealed_bytes_, kFirstBlobSize, kLastBlobSize) ||
      Clock::now() - blob_started_ >= kLongestUnsealed) {
    seal();
  }
  return extent;
}

void JournalWriter::seal() {
  const JournalEntries page = std::exchange(pending_, {});
  if (const std::unique_ptr<StagedFile> blob = std::move(blob_)) {
    sealed_bytes_ += blob->size();
    blob->publish();
  }
  if (page.entries.empty() || !is_resumable_) return;
  RecordWriter()
      .add<JournalEntries::Entry>(page.entries)
      .add<Extent>(page.extents)
      .save(folder_of(cache_, recipe_) / Digest::random().hex());
}

}  // namespace feedmill
