#include "store/inventory.h"

#include <algorithm>

#include "base/fail.h"
#include "base/staged_file.h"
#include "store/journal.h"

namespace feedmill {
namespace {

constexpr size_t kMostDetails = 3;

// Files and functions tell results apart best, so options show only where there are none.
std::string describe(const Manifest& manifest) {
  const auto is_subject = [](const Recipe::Part& part) {
    return part.name == "file" || part.name == "function";
  };
  const bool has_subject = std::ranges::any_of(manifest.parts, is_subject);
  std::string details;
  size_t count = 0;
  for (const Recipe::Part& part : manifest.parts) {
    if (part.shown.empty() || part.name == "version" || is_subject(part) != has_subject) continue;
    if (++count > kMostDetails) continue;
    details += (count > 1 ? ", " : "") + (has_subject ? "" : part.name + "=") + part.shown;
  }
  return count > kMostDetails ? fmt::format("{} and {} more", details, count - kMostDetails)
                              : details;
}

std::set<std::string> blobs_of(std::span<const Extent> extents) {
  std::set<Digest> ids;
  for (const Extent& extent : extents) ids.insert(extent.blob);
  std::set<std::string> names;
  for (const Digest id : ids) names.insert(id.hex());
  return names;
}

}  // namespace

bool StoredFile::is_partial() const { return path.native().ends_with(StagedFile::kSuffix); }

std::vector<StoredFile> list_stored(const Path& folder) {
  std::vector<StoredFile> files;
  try {
    for (const std::string& name : file_system().list(folder)) {
      if (const auto status = file_system().status(folder / name))
        files.push_back({folder / name, *status});
    }
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::kNotFound) throw;
  }
  return files;
}

Inventory::Inventory(const Cache& cache, const std::set<Family>* locked) : locked_(locked) {
  // Manifests come first, since their blobs were published before them.
  std::vector<std::pair<StoredFile, Manifest>> results;
  for (const StoredFile& file : list_stored(cache.section("manifests"))) {
    if (file.is_partial() || file.status.kind != FileKind::kRegular || !family_of(file.name()))
      continue;
    if (auto manifest = Manifest::read(file.path)) {
      results.emplace_back(file, std::move(*manifest));
    } else if (locked_ == nullptr) {
      broken_manifests.push_back(file);
    }
  }
  find_pages(cache);
  find_blobs(cache);
  BlobCheck check(cache);
  for (const auto& [file, manifest] : results) {
    if (!covers(family_of(manifest.facts.scope)) || check.holds(manifest.extents)) {
      add_result(file, manifest);
    } else if (locked_ != nullptr) {
      broken_manifests.push_back(file);
    }
  }
  add_unfinished();

  std::set<Family> busy;
  for (const StoredFile& file : list_stored(cache.section("leases"))) {
    const std::optional<Family> family = family_of(file.name());
    if (locked_ == nullptr && covers(family) && file_system().is_leased(file.path))
      busy.insert(*family);
  }
  for (CacheEntry& entry : entries) {
    entry.is_in_use = busy.contains(entry.family);
    for (const std::string& name : entry.blobs) {
      if (const auto blob = blobs.find(name); blob != blobs.end()) {
        entry.size += blob->second.file.status.size;
        entry.is_in_use |= blob->second.is_mapped;
      }
    }
  }
  std::ranges::stable_sort(entries, {}, &CacheEntry::used_ns);
}

bool Inventory::covers(std::optional<Family> family) {
  if (!family || (locked_ != nullptr && !locked_->contains(*family))) return false;
  families.insert(*family);
  return true;
}

void Inventory::find_blobs(const Cache& cache) {
  for (const StoredFile& file : list_stored(cache.section("blobs"))) {
    if (file.status.kind != FileKind::kRegular || !covers(family_of(file.name()))) continue;
    blobs.emplace(file.name(), Blob{file, file_system().is_leased(file.path)});
    blob_bytes += file.status.size;
  }
}

void Inventory::find_pages(const Cache& cache) {
  for (const StoredFile& folder : list_stored(cache.section("journals"))) {
    if (folder.status.kind != FileKind::kFolder || !covers(family_of(folder.name()))) continue;
    journals.push_back(folder.path);
    for (const StoredFile& file : list_stored(folder.path)) {
      if (file.status.kind != FileKind::kRegular || !family_of(file.name())) continue;
      const auto page = file.is_partial() ? std::nullopt : JournalEntries::read(file.path);
      pages.push_back({file, page ? blobs_of(page->extents) : std::set<std::string>()});
    }
  }
}

void Inventory::add_result(const StoredFile& file, const Manifest& manifest) {
  entries.push_back({.id = file.name(),
                     .is_finished = true,
                     .operation = manifest.operation,
                     .details = describe(manifest),
                     .created_ns = manifest.facts.created_ns,
                     .used_ns = file.status.modified_ns,
                     .family = family_of(manifest.facts.scope),
                     .source = manifest.facts.source,
                     .blobs = blobs_of(manifest.extents)});
}

void Inventory::add_unfinished() {
  std::set<std::string> in_results;
  for (const CacheEntry& entry : entries) in_results.insert(entry.blobs.begin(), entry.blobs.end());
  std::map<std::string, CacheEntry> by_scope;
  for (const Page& page : pages) {
    const std::string scope = page.file.path.parent_path().filename().string();
    for (const std::string& name : page.blobs) {
      if (in_results.contains(name) || !blobs.contains(name)) continue;
      const int64_t written = page.file.status.modified_ns;
      const auto [found, is_new] = by_scope.try_emplace(scope);
      CacheEntry& entry = found->second;
      entry.id = scope;
      entry.family = *family_of(scope);
      entry.created_ns = is_new ? written : std::min(entry.created_ns, written);
      entry.used_ns = std::max(entry.used_ns, written);
      entry.blobs.insert(name);
    }
  }
  for (auto& [scope, entry] : by_scope) entries.push_back(std::move(entry));
}

}  // namespace feedmill
