#include "feedmill/prepare.h"

#include <arrow/array/array_nested.h>
#include <arrow/array/array_primitive.h>
#include <arrow/record_batch.h>
#include <fmt/core.h>

#include <atomic>
#include <functional>

#include "feedmill/error.h"
#include "store/prune.h"
#include "support.h"
#include "tokenizer/split_rules.h"

namespace feedmill {
namespace {

// Calls a hook before each operation that reads or changes something, while it lives.
class HookedFileSystem final : public FileSystem {
 public:
  using Hook = std::function<void()>;

  explicit HookedFileSystem(Hook hook)
      : hook_(std::move(hook)), real_(replace_file_system(*this)) {}
  ~HookedFileSystem() override { replace_file_system(real_); }
  HookedFileSystem(const HookedFileSystem&) = delete;
  HookedFileSystem& operator=(const HookedFileSystem&) = delete;

  std::optional<FileStatus> status(const Path& path) override { return real_.status(path); }
  std::vector<std::string> list(const Path& folder) override { return hooked().list(folder); }
  std::unique_ptr<ReadableFile> open(const Path& path) override { return hooked().open(path); }
  std::shared_ptr<const MappedFile> map(const Path& path) override { return hooked().map(path); }
  std::unique_ptr<WritableFile> create(const Path& path) override {
    return std::make_unique<File>(hook_, hooked().create(path));
  }
  void create_folders(const Path& folder) override { hooked().create_folders(folder); }
  void rename(const Path& from, const Path& to) override { hooked().rename(from, to); }
  void remove(const Path& path) override { hooked().remove(path); }
  void sync_folder(const Path& folder) override { hooked().sync_folder(folder); }
  bool rename_if_absent(const Path& from, const Path& to) override {
    return hooked().rename_if_absent(from, to);
  }
  void remove_if_empty(const Path& folder) override { hooked().remove_if_empty(folder); }
  void touch(const Path& path) override { real_.touch(path); }
  std::unique_ptr<FileLock> lease(const Path& path) override { return real_.lease(path); }
  std::unique_ptr<FileLock> try_lock(const Path& path) override { return real_.try_lock(path); }
  bool is_leased(const Path& path) override { return real_.is_leased(path); }

 private:
  struct File final : WritableFile {
    File(const Hook& hook, std::unique_ptr<WritableFile> real)
        : hook(hook), real(std::move(real)) {}

    void append(std::string_view bytes) override {
      real->append(bytes.substr(0, bytes.size() / 2));
      hook();
      real->append(bytes.substr(bytes.size() / 2));
    }
    void sync() override { hook(); }

    const Hook& hook;
    std::unique_ptr<WritableFile> real;
  };

  FileSystem& hooked() {
    hook_();
    return real_;
  }

  Hook hook_;
  FileSystem& real_;
};

class Prepare : public testing::Test {
 protected:
  Prepare() {
    std::mt19937 random(5);
    std::string text;
    while (text.size() < 600'000) text += random_text(random, 40);
    std::erase(text, '\r');
    files = {folder.write("a.txt", text), folder.write("b.jsonl", R"({"text": "s\n1"})")};
    for (const std::string& document : {text, std::string("s\n1")}) {
      std::ranges::copy(tokenizer.encode(document), std::back_inserter(expected));
      expected.push_back(tokenizer.eos_id().value_or(-1));
    }
  }

  Prepared run(std::string_view cache) const {
    return prepare(files, tokenizer, 1000, {.drop_last = false, .cache_dir = folder / cache});
  }

  static std::vector<int32_t> ids_of(const Dataset& blocks) {
    const auto batch = blocks.slice(0, blocks.num_rows());
    const auto& lists = dynamic_cast<const arrow::ListArray&>(*batch->column(0));
    const auto& ids = dynamic_cast<const arrow::Int32Array&>(*lists.values());
    return {ids.raw_values(), ids.raw_values() + ids.length()};
  }

  TemporaryFolder folder;
  Tokenizer tokenizer = make_tokenizer({known_patterns().front().regex});
  std::vector<std::string> files;
  std::vector<int32_t> expected;
};

TEST_F(Prepare, GivesTheIdsInOrderAndTokenizesThemOnce) {
  EXPECT_EQ(run("cache").report.files_tokenized, 2);
  const Prepared again = run("cache");
  EXPECT_EQ(again.report.files_tokenized, 0);
  EXPECT_EQ(again.report.documents, 2);
  EXPECT_EQ(ids_of(again.blocks), expected);
  EXPECT_THROW(again.blocks.slice(1, again.blocks.num_rows()), Error);
}

TEST_F(Prepare, RecoversFromAFailureOfAnyFileOperation) {
  for (int failing = 0, operations = 1; failing < operations; ++failing) {
    const std::string cache = fmt::format("cache{}", failing);
    std::atomic<int> count = 0;
    try {
      const HookedFileSystem faulty([&] {
        if (count++ == failing) throw Error(ErrorKind::kIo, "disk full");
      });
      ASSERT_EQ(ids_of(run(cache).blocks), expected);
    } catch (const Error& error) {
      ASSERT_STREQ(error.what(), "disk full");
      ++operations;
    }
    ASSERT_EQ(ids_of(run(cache).blocks), expected) << failing;
  }
}

TEST_F(Prepare, SurvivesPruningBeforeAnyFileOperation) {
  const Cache cache(folder / "cache");
  for (const bool is_cached : {false, true}) {
    for (int moment = 0, operations = 1; moment < operations; ++moment) {
      prune(cache, {.all = true});
      if (is_cached) run("cache");
      std::atomic<int> count = 0;
      const HookedFileSystem pruning([&] {
        if (count++ != moment) return;
        prune(cache, {.all = true});
        ++operations;
      });
      ASSERT_EQ(ids_of(run("cache").blocks), expected) << moment;
      count = operations;
      ASSERT_EQ(run("cache").report.files_tokenized, 0) << moment;
    }
  }
}

TEST_F(Prepare, ASaveThatFailsAtAnyPointLeavesTheOldRowsOrTheNew) {
  const Dataset blocks = run("cache").blocks;
  const Dataset old = prepare({files.back()}, tokenizer, 1, {.cache_dir = folder / "cache"}).blocks;
  for (const bool for_good : {false, true}) {
    for (int failing = 0, operations = 1; failing < operations; ++failing) {
      old.save_to_disk(folder / "out");
      std::atomic<int> count = 0;
      try {
        const HookedFileSystem faulty([&] {
          const int number = count++;
          if (number == failing || (for_good && number > failing))
            throw Error(ErrorKind::kIo, "disk full");
        });
        blocks.save_to_disk(folder / "out");
      } catch (const Error&) {
        ++operations;
      }
      // A failure that lasts is like a kill: nothing can be put back.
      if (for_good && !exists(folder / "out/state.json")) continue;
      const std::vector<int32_t> ids = ids_of(load_from_disk(folder / "out"));
      ASSERT_TRUE(ids == expected || ids == ids_of(old)) << failing;
    }
  }
}

TEST_F(Prepare, NoticesAFileThatChangesWhileItIsRead) {
  std::atomic<int> count = 0;
  const HookedFileSystem editing([&] {
    if (count++ == 0) folder.write("a.txt", "something else");
  });
  EXPECT_THROW(run("cache"), Error);
}

}  // namespace
}  // namespace feedmill
