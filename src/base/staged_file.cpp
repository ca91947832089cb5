#include "base/staged_file.h"

#include <utility>

#include "base/fail.h"
#include "base/hash.h"

namespace feedmill {

StagedFile::StagedFile(Path target)
    : target_(std::move(target)),
      staging_path_(fmt::format("{}.{:016x}{}", target_.string(), Digest::random().low, kSuffix)),
      file_(file_system().create(staging_path_)) {}

StagedFile::~StagedFile() {
  if (published_) return;
  try {
    file_system().remove(staging_path_);
  } catch (const Error&) {  // NOLINT(bugprone-empty-catch): a leftover is never read.
  }
}

void StagedFile::append(std::string_view bytes) {
  file_->append(bytes);
  size_ += bytes.size();
}

void StagedFile::finish() {
  if (file_) file_->sync();
  file_.reset();
}

void StagedFile::publish() {
  finish();
  file_system().rename(staging_path_, target_);
  note_published();
}

bool StagedFile::publish_if_absent() {
  finish();
  if (!file_system().rename_if_absent(staging_path_, target_)) return false;
  note_published();
  return true;
}

void StagedFile::note_published() {
  published_ = true;
  file_system().sync_folder(std::filesystem::absolute(target_).parent_path());
}

void write_file_atomically(const Path& path, std::string_view content) {
  StagedFile file(path);
  file.append(content);
  file.publish();
}

}  // namespace feedmill
