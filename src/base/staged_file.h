#pragma once

#include "base/file_system.h"

namespace feedmill {

/// A file that appears under its name whole or not at all. It is written beside its target, under
/// a name that ends in kSuffix, and removed again unless it is published.
class StagedFile {
 public:
  static constexpr std::string_view kSuffix = ".partial";

  explicit StagedFile(Path target);
  ~StagedFile();
  StagedFile(const StagedFile&) = delete;
  StagedFile& operator=(const StagedFile&) = delete;

  void append(std::string_view bytes);
  uint64_t size() const { return size_; }
  /// Where the content is until it is published.
  const Path& staging_path() const { return staging_path_; }

  /// Syncs and closes the file, after which publishing is quick.
  void finish();
  /// Finishes, and replaces whatever has the target's name. Survives a power cut.
  void publish();
  /// As publish(), but returns false if something has the name: the first writer wins.
  bool publish_if_absent();

 private:
  void note_published();

  Path target_;
  Path staging_path_;
  std::unique_ptr<WritableFile> file_;
  uint64_t size_ = 0;
  bool published_ = false;
};

void write_file_atomically(const Path& path, std::string_view content);

}  // namespace feedmill
