#include "store/file_identities.h"

#include <algorithm>
#include <unordered_set>
#include <utility>

#include "base/fail.h"
#include "base/job.h"
#include "io/byte_source.h"
#include "store/record.h"

namespace feedmill {
namespace {

constexpr std::chrono::seconds kSettlingTime{2};
constexpr std::chrono::seconds kSaveInterval{5};
constexpr uint64_t kSmallFile = 16 * kKiB;  // Reading it costs about as much as remembering it.
constexpr uint64_t kQuickFile = 16 * kMiB;

Digest name_of(const Path& path) { return hash_bytes(path.native()); }

Digest hash_in_job(const Path& path, uint64_t size) {
  FileSource source(path);
  Job job("Checking a file", "B", size);
  job.run(1, [&](size_t) {
    std::vector<char> buffer(kMiB);
    while (const size_t count = source.read(buffer)) job.advance(count);
  });
  return source.finish();
}

}  // namespace

FileIdentities::Folder& FileIdentities::folder_of(const Path& path) {
  const auto [folder, is_new] = folders_.try_emplace(path.parent_path().native());
  if (is_new) {
    folder->second.record = cache_.section("identities") / name_of(path.parent_path()).hex();
    if (std::optional<RecordReader> record = RecordReader::open(folder->second.record)) {
      for (const Entry& entry : record->next<Entry>()) folder->second.entries[entry.name] = entry;
    }
  }
  return folder->second;
}

std::optional<Digest> FileIdentities::find(const Path& path, const FileStatus& status) {
  const Path whole = std::filesystem::absolute(path);
  const std::scoped_lock lock(mutex_);
  const auto& entries = folder_of(whole).entries;
  const auto entry = entries.find(name_of(whole));
  if (entry == entries.end() || entry->second.status != status) return std::nullopt;
  return entry->second.content;
}

std::optional<Digest> FileIdentities::identify(const Path& path) {
  const std::optional<FileStatus> status = file_system().status(path);
  if (!status) fail(ErrorKind::kNotFound, "{}: no such file", path.string());
  if (status->kind != FileKind::kRegular) return std::nullopt;
  if (status->size <= kSmallFile) return FileSource(path).finish();
  if (const auto known = find(path, *status)) return known;
  const Digest content =
      status->size <= kQuickFile ? FileSource(path).finish() : hash_in_job(path, status->size);
  if (file_system().status(path) != status) return std::nullopt;
  remember(path, *status, content);
  return content;
}

void FileIdentities::remember(const Path& path, const FileStatus& status, Digest content) {
  const std::chrono::nanoseconds changed(status.changed_ns);
  if (started_.time_since_epoch() - changed < kSettlingTime) return;
  const Path whole = std::filesystem::absolute(path);
  const std::scoped_lock lock(mutex_);
  Folder& folder = folder_of(whole);
  folder.entries[name_of(whole)] = {name_of(whole), status, content};
  folder.changed = true;
  if (Clock::now() - saved_ >= kSaveInterval) save_locked();
}

void FileIdentities::save() {
  const std::scoped_lock lock(mutex_);
  save_locked();
}

bool FileIdentities::is_alive(const Path& record) {
  std::optional<RecordReader> reader = RecordReader::open(record);
  if (!reader) return false;
  std::unordered_set<Digest> names;
  for (const Entry& entry : reader->next<Entry>()) names.insert(entry.name);
  const Path folder = reader->next_text();
  try {
    return std::ranges::any_of(file_system().list(folder), [&](const std::string& name) {
      return names.contains(name_of(folder / name));
    });
  } catch (const Error&) {
    return false;
  }
}

void FileIdentities::save_locked() {
  try {
    for (auto& [path, folder] : folders_) {
      if (!std::exchange(folder.changed, false)) continue;
      std::vector<Entry> entries;
      entries.reserve(folder.entries.size());
      for (const auto& [name, entry] : folder.entries) entries.push_back(entry);
      RecordWriter().add<Entry>(entries).add<char>(path).save(folder.record);
    }
  } catch (const Error&) {  // NOLINT(bugprone-empty-catch): forgetting costs only another read.
  }
  saved_ = Clock::now();
}

}  // namespace feedmill
