#include "io/safetensors.h"

#include <gmock/gmock.h>

#include "support/run_tool.h"
#include "support/scratch.h"

namespace jebena {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

std::string WriteSampleTensors(const Scratch &scratch) {
  SafetensorsWriter writer;
  writer.SetMetadata("note", "é\n");
  writer.Add("bytes", {3}, std::vector<std::uint8_t>{1, 2, 255});
  writer.Add("empty", {0, 4}, std::vector<float>{});
  writer.Add("matrix", {1, 3}, std::vector<float>{1, -2, 0.5});
  writer.Add("scalar", {}, std::vector<Index>{Index{1} << 40});
  writer.Write(scratch.Path("model"));
  return scratch.Path("model");
}

std::string WithHeader(const std::string &header, const std::string &data) {
  const Index size = Size(header);
  return std::string(reinterpret_cast<const char *>(&size), sizeof(size)) + header + data;
}

std::string ErrorFromTensors(const Scratch &scratch, const std::string &bytes) {
  return ErrorFrom([&] { SafetensorsReader(scratch.Rewrite("bad", bytes)).Names(); });
}

TEST(Safetensors, ReadsWhatItWrote) {
  const Scratch scratch;
  const SafetensorsReader reader(WriteSampleTensors(scratch));
  EXPECT_THAT(reader.Metadata(), ElementsAre(testing::Pair("note", "é\n")));
  EXPECT_THAT(reader.Names(), ElementsAre("bytes", "empty", "matrix", "scalar"));
  EXPECT_THAT(reader.Shape("empty"), ElementsAre(0, 4));
  EXPECT_THAT(reader.Read<double>("matrix"), ElementsAre(1, -2, 0.5));
  EXPECT_THAT(reader.Read<int>("bytes"), ElementsAre(1, 2, 255));
  EXPECT_THAT(reader.Read<Index>("scalar"), ElementsAre(Index{1} << 40));
  EXPECT_EQ(reinterpret_cast<std::uintptr_t>(reader.Get("scalar").data) % 8, 0U);
  EXPECT_THAT(ErrorFrom([&] { reader.Read<int>("scalar"); }), HasSubstr("cannot be read as I32"));
  EXPECT_THAT(ErrorFrom([&] { reader.Read<int>("matrix"); }), HasSubstr("cannot be read as I32"));
  EXPECT_THAT(ErrorFrom([&] { reader.Get("x"); }), HasSubstr("model has no tensor 'x'"));
}

TEST(Safetensors, ReadsAnUnalignedFileWithNoChecksum) {
  const Scratch scratch;
  const std::string header = R"({"x":{"dtype":"I32","shape":[1],"data_offsets":[0,4]}} )";
  const SafetensorsReader reader(scratch.Write("x", WithHeader(header, {"\x07\0\0\0", 4})));
  EXPECT_THAT(reader.Read<float>("x"), ElementsAre(7));
}

TEST(Safetensors, NoticesEveryFlippedByteAndEveryTruncation) {
  const Scratch scratch;
  WriteSampleTensors(scratch);
  const std::string good = scratch.Read("model");
  for (Index i = 0; i < Size(good); ++i) {
    std::string flipped = good;
    flipped[i] ^= 1 << i % 8;
    EXPECT_THAT(ErrorFromTensors(scratch, flipped), HasSubstr("bad is damaged")) << i;
    EXPECT_THAT(ErrorFromTensors(scratch, good.substr(0, i)), HasSubstr("bad is damaged")) << i;
  }
}

TEST(Safetensors, RefusesImpossibleEntries) {
  const Scratch scratch;
  for (const std::string entry :
       {R"({"dtype":"F32","shape":[4611686018427387905],"data_offsets":[0,4]})",
        R"({"dtype":"F32","shape":[-1,-1],"data_offsets":[0,4]})",
        R"({"dtype":"F32","shape":[1],"data_offsets":[4]})",
        R"({"dtype":"F16","shape":[1],"data_offsets":[0,4]})",
        R"({"dtype":"F24","shape":[2],"data_offsets":[0,4]})", "[]", "7"}) {
    EXPECT_THAT(ErrorFromTensors(scratch, WithHeader("{\"x\":" + entry + "}", "abcd")),
                HasSubstr("bad is damaged"))
        << entry;
  }
}

TEST(Safetensors, RefusesDeepNestingAtOnce) {
  EXPECT_THAT(ErrorFromTensors(Scratch(), WithHeader("{\"x\":" + std::string(100000, '['), "")),
              HasSubstr("nested more than 16 deep"));
}

TEST(SafetensorsChecksum, FindsOutWhichTensorsAreFinite) {
  const Scratch scratch;
  constexpr Index kCount = 5001;  // Several blocks, and a part of one.
  const std::vector<float> finite(kCount, std::numeric_limits<float>::max());
  std::vector<float> infinite = finite, undefined = finite;
  infinite.front() = -std::numeric_limits<float>::infinity();
  undefined.back() = std::numeric_limits<float>::quiet_NaN();
  SafetensorsWriter writer;
  writer.Add("finite", {kCount}, finite);
  writer.Add("infinite", {kCount}, infinite);
  writer.Add("undefined", {kCount}, undefined);
  writer.Write(scratch.Path("file"));
  const SafetensorsReader reader(scratch.Path("file"));
  for (const std::string &name : reader.Names())
    EXPECT_EQ(reader.Get(name).is_known_finite, name == "finite") << name;
}

}  // namespace
}  // namespace jebena
