#include "io/decompress.h"

#include <arrow/util/compression.h>
#include <fmt/core.h>
#include <isa-l/igzip_lib.h>
#include <zstd.h>

#include <algorithm>

#include "base/arrow_status.h"
#include "base/bytes.h"
#include "base/fail.h"
#include "base/job.h"

namespace feedmill {
namespace {

// Decodes one member, or frame, at a time.
class Decoder {
 public:
  struct Step {
    size_t consumed;
    size_t produced;
    bool member_ended;
  };

  virtual ~Decoder() = default;
  virtual void start_member() = 0;
  /// Empty if the input is damaged.
  virtual std::optional<Step> decode(std::span<char> in, std::span<char> out) = 0;
};

// ISA-L, since inflating is what limits a job on gzip files and zlib does it at a third the speed.
class GzipDecoder final : public Decoder {
 public:
  void start_member() override {
    isal_inflate_init(&state_);
    state_.crc_flag = ISAL_GZIP;
  }

  std::optional<Step> decode(std::span<char> in, std::span<char> out) override {
    state_.next_in = reinterpret_cast<uint8_t*>(in.data());
    state_.avail_in = static_cast<uint32_t>(in.size());
    state_.next_out = reinterpret_cast<uint8_t*>(out.data());
    state_.avail_out = static_cast<uint32_t>(out.size());
    if (isal_inflate(&state_) != ISAL_DECOMP_OK) return std::nullopt;
    return Step{in.size() - state_.avail_in, out.size() - state_.avail_out,
                state_.block_state == ISAL_BLOCK_FINISH};
  }

 private:
  inflate_state state_{};
};

// Called directly, since Arrow refuses the long windows that some large dumps are packed with.
class ZstdDecoder final : public Decoder {
 public:
  ZstdDecoder() {
    if (!state_) throw std::bad_alloc();
    ZSTD_DCtx_setParameter(state_.get(), ZSTD_d_windowLogMax,
                           ZSTD_dParam_getBounds(ZSTD_d_windowLogMax).upperBound);
  }

  void start_member() override {}

  std::optional<Step> decode(std::span<char> in, std::span<char> out) override {
    ZSTD_inBuffer from{in.data(), in.size(), 0};
    ZSTD_outBuffer to{out.data(), out.size(), 0};
    const size_t left = ZSTD_decompressStream(state_.get(), &to, &from);
    if (ZSTD_isError(left) != 0) return std::nullopt;
    return Step{from.pos, to.pos, left == 0};
  }

 private:
  std::unique_ptr<ZSTD_DCtx, size_t (*)(ZSTD_DCtx*)> state_{ZSTD_createDCtx(), ZSTD_freeDCtx};
};

class Bzip2Decoder final : public Decoder {
 public:
  Bzip2Decoder()
      : codec_(check(arrow::util::Codec::Create(arrow::Compression::BZ2))),
        decompressor_(check(codec_->MakeDecompressor())) {}

  void start_member() override { check(decompressor_->Reset()); }

  std::optional<Step> decode(std::span<char> in, std::span<char> out) override {
    const auto step =
        decompressor_->Decompress(std::ssize(in), reinterpret_cast<const uint8_t*>(in.data()),
                                  std::ssize(out), reinterpret_cast<uint8_t*>(out.data()));
    if (!step.ok()) return std::nullopt;
    return Step{static_cast<size_t>(step->bytes_read), static_cast<size_t>(step->bytes_written),
                decompressor_->IsFinished()};
  }

 private:
  std::unique_ptr<arrow::util::Codec> codec_;
  std::shared_ptr<arrow::util::Decompressor> decompressor_;
};

class DecompressingSource final : public ByteSource {
 public:
  DecompressingSource(FileSource& file, std::string_view name, std::unique_ptr<Decoder> decoder)
      : input_(file), name_(name), decoder_(std::move(decoder)) {}

  size_t read(std::span<char> out) override {
    out = out.first(std::min(out.size(), kMaxStep));
    while (in_member_ || start_member()) {
      check_cancelled();
      const std::span<char> in = input_.fill(1);
      const std::optional<Decoder::Step> step = decoder_->decode(in, out);
      if (!step) throw DamagedSource(fmt::format("the {} data is damaged", name_));
      input_.consume(step->consumed);
      in_member_ = !step->member_ended;
      if (step->produced > 0) return step->produced;
      if (in_member_ && step->consumed == 0) {
        throw DamagedSource(fmt::format("the {} data is cut off", name_));
      }
    }
    return 0;
  }

 private:
  static constexpr size_t kMaxStep = 256 * kKiB;
  static constexpr size_t kHeaderRoom = 8 * kKiB;  // ISA-L wants a gzip header in one piece.

  // Zeros may follow a member, where a file was filled up to a block.
  bool start_member() {
    for (std::span<char> in = input_.fill(kHeaderRoom); !in.empty();
         in = input_.fill(kHeaderRoom)) {
      const auto zeros = std::ranges::find_if(in, [](char byte) { return byte != 0; }) - in.begin();
      if (zeros == 0) {
        decoder_->start_member();
        return in_member_ = true;
      }
      input_.consume(static_cast<size_t>(zeros));
    }
    return false;
  }

  InputWindow input_;
  std::string_view name_;
  std::unique_ptr<Decoder> decoder_;
  bool in_member_ = false;
};

constexpr std::pair<std::string_view, std::string_view> kUnreadableArchives[] = {
    {"\xFD"
     "7zXZ",
     "xz"},
    {"PK\x03\x04", "zip"},
    {"\x04\x22\x4D\x18", "lz4"}};

// In a signature, '?' stands for any byte. A file that ends within one matches if `may_be_cut`.
bool has_signature(std::string_view start, std::string_view signature, bool may_be_cut) {
  if (start.empty() || (start.size() < signature.size() && !may_be_cut)) return false;
  const auto matches = [](char byte, char wanted) { return wanted == '?' || byte == wanted; };
  const auto [unmatched, unmet] = std::ranges::mismatch(start, signature, matches);
  return unmatched == start.end() || unmet == signature.end();
}

}  // namespace

std::unique_ptr<ByteSource> open_decompressor(FileSource& file, const Path& path) {
  const auto open = [&](std::string_view name, std::unique_ptr<Decoder> decoder) {
    return std::make_unique<DecompressingSource>(file, name, std::move(decoder));
  };
  const std::string start = file.peek(10);
  const auto has = [&](std::string_view signature) {
    return has_signature(start, signature, has_compressed_extension(path));
  };
  if (has("\x1F\x8B")) return open("gzip", std::make_unique<GzipDecoder>());
  // "BZh" could start a text, so the mark of a block or of the end must follow.
  if (has("BZh?1AY&SY") || has("BZh?\x17rE8P\x90")) {
    return open("bzip2", std::make_unique<Bzip2Decoder>());
  }
  if (has("\x28\xB5\x2F\xFD") || has("?\x2A\x4D\x18")) {
    return open("zstd", std::make_unique<ZstdDecoder>());
  }
  for (const auto& [signature, name] : kUnreadableArchives) {
    if (!start.starts_with(signature)) continue;
    fail(ErrorKind::kUnsupported, "{}: cannot read {} archives; unpack it, or use gz, zst or bz2",
         path.string(), name);
  }
  // Parquet that is compressed inside often has such a name. Anything else is a failed download.
  if (has_compressed_extension(path) && !start.starts_with("PAR1")) {
    fail(ErrorKind::kBadData, "{}: {}", path.string(),
         start.empty()
             ? "the archive is empty, as if cut off"
             : "the content is not compressed as the name says; if it is right, rename the file");
  }
  return nullptr;
}

}  // namespace feedmill
