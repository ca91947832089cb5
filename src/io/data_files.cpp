#include "io/data_files.h"

#include <fnmatch.h>

#include <algorithm>
#include <array>
#include <set>

#include "base/fail.h"

namespace feedmill {
namespace {

// Files that describe the data in a folder.
constexpr std::array kNotData = {
    "README.md", "LICENSE",          "dataset_info.json", "dataset_infos.json", "_SUCCESS",
    "_metadata", "_common_metadata", "__MACOSX",          "LICENSE.txt",        "LICENSE.md"};
// Those that `datasets` also leaves out of what a glob matches.
constexpr std::array kNotMatched = {"README.md",          "config.json",       "dataset_info.json",
                                    "dataset_infos.json", "dataset_dict.json", "dummy_data.zip"};
constexpr std::array kCompressed = {".gz", ".gzip", ".zst", ".zstd", ".bz2"};
constexpr std::array kJson = {".jsonl", ".json", ".ndjson", ".jsonlines"};
constexpr std::array kText = {".txt", ".text"};
constexpr std::array kParquet = {".parquet", ".pq"};
constexpr std::array kUnreadable = {".csv", ".tsv", ".arrow", ".feather", ".xlsx", ".docx", ".pdf",
                                    ".zip", ".tar", ".tgz",   ".xz",      ".lz4",  ".7z",   ".rar"};

template <size_t N>
bool is_among(std::string_view name, const std::array<const char*, N>& names) {
  return std::ranges::find(names, name) != names.end();
}

std::string lower_case_extension(const Path& path) {
  std::string extension = path.extension().string();
  for (char& letter : extension) {
    if (letter >= 'A' && letter <= 'Z') letter += 'a' - 'A';
  }
  return extension;
}

std::string format_extension(const Path& path) {
  return lower_case_extension(has_compressed_extension(path) ? path.stem() : path);
}

bool holds_rows(const DataFile& file) {
  return is_among(format_extension(file.path), kJson) ||
         is_among(format_extension(file.path), kParquet);
}

// Such as the result of an earlier run.
bool is_saved_dataset(const Path& folder) {
  return file_system().status(folder / "state.json") &&
         file_system().status(folder / "dataset_info.json");
}

// A folder of rows often has checksums or a script in it, which must not become training text.
void refuse_strays(const std::vector<DataFile>& files) {
  const auto rows = std::ranges::find_if(files, holds_rows);
  if (rows == files.end()) return;
  for (const DataFile& file : files) {
    if (format_of(file.path) == FileFormat::kText && !has_text_extension(file.path)) {
      fail(ErrorKind::kInvalidArgument,
           "{}: cannot tell whether this is data, beside {}; choose the files with a glob, or read "
           "all as text with format='text' (--format)",
           file.path.string(), rows->path.filename().string());
    }
  }
}

class Search {
 public:
  enum class Rules : uint8_t { kPrepare, kDatasets };

  Search(std::optional<FileStatus> excluded, Rules rules) : excluded_(excluded), rules_(rules) {}

  std::vector<DataFile> run(const std::string& pattern) && {
    if (const auto status = file_system().status(pattern)) {
      if (status->kind == FileKind::kOther) {
        fail(ErrorKind::kUnsupported, "{} is not a regular file; save its content to one", pattern);
      }
      add(pattern);
      if (found_.empty()) fail(ErrorKind::kNotFound, "the folder {} holds no data files", pattern);
    } else if (is_glob(pattern)) {
      const Path path(pattern);
      match({}, path.begin(), path.end());
      if (found_.empty() && rules_ == Rules::kPrepare) {
        fail(ErrorKind::kNotFound, "no file matches {}", pattern);
      }
    } else {
      fail(ErrorKind::kNotFound, "{}: no such file or folder", pattern);
    }
    const auto name = [](const DataFile& file) -> const std::string& { return file.path.native(); };
    std::ranges::sort(found_, {}, name);
    found_.erase(std::ranges::unique(found_, {}, name).begin(), found_.end());
    return std::move(found_);
  }

 private:
  static bool is_glob(std::string_view text) {
    return text.find_first_of("*?[") != std::string_view::npos;
  }

  // Whether a name counts only where a pattern spells it out.
  bool is_passed_over(const Path& folder, const std::string& name) const {
    if (rules_ == Rules::kPrepare) return false;
    if (!name.starts_with("__")) return is_among(name, kNotMatched);
    const auto status = file_system().status(folder / name);
    return status && status->kind == FileKind::kFolder;
  }

  // Calls `visit` for each name in `folder`, if that is a folder which we are not inside already.
  template <class Visit>
  void for_each_name(const Path& folder, const Visit& visit) {
    const Path path = folder.empty() ? "." : folder;
    const auto status = file_system().status(path);
    if (!status || status->kind != FileKind::kFolder) return;
    const std::pair id(status->device, status->inode);
    if (excluded_ && id == std::pair(excluded_->device, excluded_->inode)) return;
    if (!inside_.insert(id).second) return;
    for (const std::string& name : file_system().list(path)) {
      if (!is_passed_over(path, name)) visit(name);
    }
    inside_.erase(id);
  }

  void add(const Path& path) {
    const auto status = file_system().status(path);
    if (!status) fail(ErrorKind::kNotFound, "{} is a link to nothing", path.string());
    if (status->kind == FileKind::kRegular) {
      found_.push_back({path, *status});
      return;
    }
    for_each_name(path, [&](const std::string& name) {
      if (!name.starts_with('.') && !is_among(name, kNotData) && !is_saved_dataset(path / name))
        add(path / name);
    });
  }

  void match(const Path& base, Path::iterator part, Path::iterator end) {
    if (part == end && rules_ == Rules::kDatasets) {
      const auto status = file_system().status(base);
      if (!status || status->kind == FileKind::kRegular) add(base);
    } else if (part == end || (*part == "**" && std::next(part) == end)) {
      add(base.empty() ? "." : base);
    } else if (*part == "**") {
      match(base, std::next(part), end);
      for_each_name(base, [&](const std::string& name) {
        if (!name.starts_with('.')) match(base / name, part, end);
      });
    } else if (file_system().status(base / *part)) {
      match(base / *part, std::next(part), end);
    } else if (is_glob(part->native())) {
      for_each_name(base, [&](const std::string& name) {
        if (fnmatch(part->c_str(), name.c_str(), FNM_PERIOD | FNM_NOESCAPE) == 0) {
          match(base / name, std::next(part), end);
        }
      });
    }
  }

  std::optional<FileStatus> excluded_;
  Rules rules_;
  std::set<std::pair<uint64_t, uint64_t>> inside_;
  std::vector<DataFile> found_;
};

}  // namespace

void DataFile::check_unchanged() const {
  if (file_system().status(path) != status) {
    fail(ErrorKind::kIo, "{} changed while it was being read", path.string());
  }
}

std::vector<DataFile> find_data_files(const std::vector<std::string>& patterns,
                                      const Path& excluded_folder, bool formats_by_name) {
  if (patterns.empty()) fail(ErrorKind::kInvalidArgument, "no files were given");
  const std::optional<FileStatus> excluded = file_system().status(excluded_folder);
  std::vector<DataFile> files;
  for (const std::string& pattern : patterns) {
    std::vector<DataFile> found = Search(excluded, Search::Rules::kPrepare).run(pattern);
    const auto status = file_system().status(pattern);
    if (formats_by_name && status && status->kind == FileKind::kFolder) refuse_strays(found);
    std::ranges::move(found, std::back_inserter(files));
  }
  return files;
}

std::vector<DataFile> match_data_files(const std::string& pattern, const Path& excluded_folder) {
  return Search(file_system().status(excluded_folder), Search::Rules::kDatasets).run(pattern);
}

bool has_compressed_extension(const Path& path) {
  return is_among(lower_case_extension(path), kCompressed);
}

bool has_text_extension(const Path& path) { return is_among(format_extension(path), kText); }

FileFormat format_of(const Path& path) {
  const std::string extension = format_extension(path);
  if (is_among(extension, kJson)) return FileFormat::kJson;
  if (is_among(extension, kParquet)) return FileFormat::kParquet;
  if (is_among(extension, kUnreadable)) {
    fail(ErrorKind::kUnsupported,
         "{}: cannot read {} files; give text, JSON Lines or Parquet, plain or as gz, zst or bz2",
         path.string(), extension);
  }
  return FileFormat::kText;
}

}  // namespace feedmill
