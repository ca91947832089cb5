#pragma once

#include <string>
#include <vector>

#include "base/file_system.h"
#include "feedmill/documents.h"

namespace feedmill {

struct DataFile {
  Path path;
  FileStatus status;  ///< When it was found.

  /// Fails if the file is no longer as it was found.
  void check_unchanged() const;
};

/// The regular files that each pattern names, pattern after pattern. A pattern is the path of a
/// file or folder if there is one, and else a glob, where `**` stands for any depth of folders.
/// A pattern that names no file is an error. Nothing inside `excluded_folder` is found by search.
/// With `formats_by_name`, a folder of JSON or Parquet may hold no file of an unknown kind.
std::vector<DataFile> find_data_files(const std::vector<std::string>& patterns,
                                      const Path& excluded_folder, bool formats_by_name = false);

/// As find_data_files() for one pattern, by the rules of `datasets`: a glob matches only files and
/// may match none, and passes over folders such as `__pycache__` and files such as `config.json`.
std::vector<DataFile> match_data_files(const std::string& pattern, const Path& excluded_folder);

bool has_compressed_extension(const Path& path);
/// Whether the name says that it is text, and does not just say nothing else.
bool has_text_extension(const Path& path);

/// The format that a file's extension tells, behind any of compression. An unknown extension means
/// text, but that of a known format which is not text is an error.
FileFormat format_of(const Path& path);

}  // namespace feedmill
