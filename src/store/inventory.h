#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "store/lease.h"

namespace feedmill {

struct StoredFile {
  Path path;
  FileStatus status;

  std::string name() const { return path.filename().string(); }
  bool is_partial() const;
};

/// What is in a folder that others may change meanwhile, or that does not exist.
std::vector<StoredFile> list_stored(const Path& folder);

/// What is listed and pruned as one: a result, or the finished units of a scope that are in none.
struct CacheEntry {
  std::string id;
  bool is_finished = false;
  std::string operation;
  std::string details;  ///< Its files, its function or its options, for people.
  uint64_t size = 0;    ///< Of its blobs, some of which other entries may share.
  int64_t created_ns = 0;
  int64_t used_ns = 0;
  bool is_in_use = false;  ///< A process maps one of its blobs, or runs a job in its scope.

  Family family{};
  Digest source = {};
  std::set<std::string> blobs;
};

/// A look at a cache. It is exact only for families that the caller has locked.
struct Inventory {
  struct Blob {
    StoredFile file;
    bool is_mapped;
  };
  struct Page {
    StoredFile file;
    std::set<std::string> blobs;
  };

  /// Given `locked`, takes stock of these families alone, but of all results that may need them.
  explicit Inventory(const Cache& cache, const std::set<Family>* locked = nullptr);

  std::vector<CacheEntry> entries;    ///< The least recently used first.
  std::map<std::string, Blob> blobs;  ///< By name; also those that are not published.
  std::vector<Page> pages;
  std::vector<Path> journals;
  std::vector<StoredFile> broken_manifests;
  std::set<Family> families;
  uint64_t blob_bytes = 0;

 private:
  bool covers(std::optional<Family> family);
  void find_blobs(const Cache& cache);
  void find_pages(const Cache& cache);
  void add_result(const StoredFile& file, const Manifest& manifest);
  void add_unfinished();

  const std::set<Family>* locked_;
};

}  // namespace feedmill
