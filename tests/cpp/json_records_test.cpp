#include "io/json_records.h"

#include <gtest/gtest.h>

#include <string>

namespace feedmill {
namespace {

TEST(JsonRecords, EndOnlyBetweenObjects) {
  const std::string_view text = "{\"a\": [\n{},\n{}\n]} \n\n {\"b\":\n{}}\n{";
  EXPECT_EQ(text.substr(0, find_first_record_end(text)), "{\"a\": [\n{},\n{}\n]} ");
  EXPECT_EQ(find_last_record_end(text, 0), text.size() - 2);
  EXPECT_EQ(find_last_record_end(text, text.size() - 1), text.size() - 2);
  EXPECT_EQ(find_last_record_end(text.substr(0, 21), 0), std::nullopt);
}

TEST(ArrayUnwrapper, GivesTheSameLinesHoweverTheTextArrives) {
  const std::string array = R"( [{"a":"],\"\\","b":[{},1]}, {"\\\"":""}] )";
  const std::string lines =
      "  "
      R"({"a":"],\"\\","b":[{},1]})"
      "\n "
      R"({"\\\"":""}  )";
  for (size_t step = 1; step <= array.size(); ++step) {
    std::string text = array;
    ArrayUnwrapper unwrapper;
    for (size_t start = 0; start < text.size(); start += step) {
      ASSERT_FALSE(
          unwrapper.feed(std::span(text).subspan(start, std::min(step, text.size() - start))));
    }
    EXPECT_EQ(text, lines) << step;
    EXPECT_FALSE(unwrapper.is_open());
  }
}

TEST(ArrayUnwrapper, RefusesWhatIsNotAnArrayOfObjects) {
  for (std::string text : {"[{},]", "[{} {", "[,", "[1", "[][", "x"}) {
    EXPECT_EQ(ArrayUnwrapper().feed(text), text.size() - 1) << text;
  }
}

}  // namespace
}  // namespace feedmill
