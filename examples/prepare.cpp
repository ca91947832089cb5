// The main job with no Python: prints the counts, and the ids of the first block.

#include <arrow/array/array_nested.h>
#include <arrow/array/array_primitive.h>
#include <arrow/record_batch.h>
#include <feedmill/prepare.h>
#include <feedmill/progress.h>

#include <iostream>

int main(int argc, char** argv) try {
  if (argc < 4) {
    std::cerr << "usage: prepare MODEL_FOLDER BLOCK_SIZE FILE...\n";
    return 2;
  }
  const feedmill::ProgressListener listener([](const feedmill::Progress& progress) {
    std::cerr << progress.stage << ": " << progress.done << " of " << progress.total << ' '
              << progress.unit << (progress.finished ? '\n' : '\r');
  });
  const auto tokenizer = feedmill::Tokenizer::from_folder(argv[1]);
  const auto [blocks, report] =
      feedmill::prepare({argv + 3, argv + argc}, tokenizer, std::stoll(argv[2]));
  std::cout << report.documents << " documents, " << report.tokens << " tokens, " << report.blocks
            << " blocks\n";

  const auto rows = std::static_pointer_cast<arrow::ListArray>(blocks.slice(0, 1)->column(0));
  const auto ids = std::static_pointer_cast<arrow::Int32Array>(rows->value_slice(0));
  for (int64_t index = 0; index < ids->length(); ++index) std::cout << ids->Value(index) << ' ';
  std::cout << '\n';
  return 0;
} catch (const std::exception& error) {
  std::cerr << "error: " << error.what() << '\n';
  return 1;
}
