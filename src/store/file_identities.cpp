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
constexpr uint64_t kRecords = 32;           // Folders share records, as each takes a sync to write.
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

std::set<std::string> read_folders(RecordReader& reader) {
  std::set<std::string> folders;
  for (std::string folder; !(folder = reader.next_text()).empty();) folders.insert(folder);
  return folders;
}

}  // namespace

FileIdentities::Record& FileIdentities::record_of(const Path& path) {
  const uint64_t number = name_of(path.parent_path()).low % kRecords;
  const auto [place, is_new] = records_.try_emplace(number);
  Record& record = place->second;
  if (is_new) {
    record.path = cache_.section("identities") / Digest{number, 0}.hex();
    if (std::optional<RecordReader> reader = RecordReader::open(record.path)) {
      for (const Entry& entry : reader->next<Entry>()) record.entries[entry.name] = entry;
      record.folders = read_folders(*reader);
    }
  }
  return record;
}

std::optional<Digest> FileIdentities::find(const Path& path, const FileStatus& status) {
  const Path whole = std::filesystem::absolute(path);
  const std::scoped_lock lock(mutex_);
  const auto& entries = record_of(whole).entries;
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
  Record& record = record_of(whole);
  record.entries[name_of(whole)] = {name_of(whole), status, content};
  record.folders.insert(whole.parent_path());
  record.changed = true;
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
  return std::ranges::any_of(read_folders(*reader), [&](const Path& folder) {
    try {
      return std::ranges::any_of(file_system().list(folder), [&](const std::string& name) {
        return names.contains(name_of(folder / name));
      });
    } catch (const Error&) {
      return false;
    }
  });
}

void FileIdentities::save_locked() {
  try {
    for (auto& [number, record] : records_) {
      if (!std::exchange(record.changed, false)) continue;
      std::vector<Entry> entries;
      entries.reserve(record.entries.size());
      for (const auto& [name, entry] : record.entries) entries.push_back(entry);
      RecordWriter writer;
      writer.add<Entry>(entries);
      for (const std::string& folder : record.folders) writer.add<char>(folder);
      writer.save(record.path);
    }
  } catch (const Error&) {  // NOLINT(bugprone-empty-catch): forgetting costs only another read.
  }
  saved_ = Clock::now();
}

}  // namespace feedmill
