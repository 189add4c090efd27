#include "interop/torch/torch_file.h"

#include <gmock/gmock.h>

#include <cmath>

#include "base/random.h"
#include "support/damaged_copies.h"
#include "support/run_tool.h"
#include "support/scratch.h"
#include "support/torch_writer.h"

namespace jebena {
namespace {

using std::string_literals::operator""s;
using testing::ElementsAre;
using testing::HasSubstr;
namespace pt = torch_writer;

TEST(Pickle, ReadsIntegersOfEveryWidth) {
  const Pickle pickle(
      "(K\xffM\xff\xffJ\xfe\xff\xff\xff\x8a\0\x8a\x05\0\0\0\0\x01\x8a\x01\x80\x88t."s);
  std::vector<Index> values;
  for (const PickleObject *item : pickle.Root().items) values.push_back(item->integer);
  EXPECT_THAT(values, ElementsAre(255, 65535, -2, 0, Index{1} << 32, -128, 1));
}

TEST(Pickle, OnlyRecordsCalls) {
  const Scratch scratch;
  const Pickle pickle("cos\nmkdir\n" + pt::String(scratch.Path("made")) + "\x85R}b.");
  EXPECT_TRUE(pickle.Root().callee->IsGlobal("os", "mkdir"));
  EXPECT_EQ(pickle.Root().argument->items[0]->text, scratch.Path("made"));
  EXPECT_THAT(scratch.List(), ElementsAre());
}

TEST(Pickle, TakesCyclesAndDeepNesting) {
  const Pickle cycle("\x80\x04}\x94\x8c\x02meh\0s."s);
  EXPECT_EQ(cycle.Root().Find("me"), &cycle.Root());
  EXPECT_EQ(Pickle("N" + std::string(200000, '\x85') + ".").Root().items.size(), 1);
}

TEST(Pickle, NamesItsFaults) {
  const std::vector<std::pair<std::string, std::string>> cases = {
      {"NX\xff\xff\xff\xff", "is cut off at byte 1"},
      {"cos\nno end", "is cut off at byte 0"},
      {"N(\x85.", "lacks an operand at byte 2"},
      {"Nt.", "lacks a mark"},
      {"j\xff\xff\xff\x7f.", "an object that it lacks"},
      {"}(Nu.", "a key without a value"},
      {"NNa.", "no container"},
      {"I1\n.", "unsupported opcode 0x49"}};
  for (const auto &fault : cases)
    EXPECT_THAT(ErrorFrom([&] { const Pickle pickle(fault.first); }), HasSubstr(fault.second));
}

class TorchFileTest : public testing::Test {
 protected:
  std::vector<double> ReadFrom(const std::string &bytes) const {
    const TorchFile file(bytes);
    const StateDict tensors = file.Tensors(file.Root());
    return tensors.empty() ? std::vector<double>() : file.Read(tensors.begin()->second);
  }

  static std::string FileOf(const std::string &storage, const std::string &tensor) {
    return pt::Checkpoint{{{"archive/data/k", storage}}}.Bytes({{"x", tensor}});
  }

  template <class Element>
  std::vector<double> ReadAs(const std::string &type, const std::vector<Element> &values) const {
    return ReadFrom(FileOf(pt::BytesOf(values), pt::View("k", type, 0, {Size(values)}, {1})));
  }

  Scratch scratch_;
};

TEST_F(TorchFileTest, ReadsEachTypeOfReal) {
  EXPECT_THAT(ReadAs<double>("DoubleStorage", {0.1, -3}), ElementsAre(0.1, -3));
  EXPECT_THAT(ReadAs<std::uint16_t>("BFloat16Storage", {0x3fc0, 0xc000}), ElementsAre(1.5, -2));
  EXPECT_THAT(ReadAs<std::uint16_t>("HalfStorage", {0x3e00, 0xfbff, 0, 1, 0x400, 0x7c00}),
              ElementsAre(1.5, -65504, 0, 0x1p-24, 0x1p-14, HUGE_VAL));
  EXPECT_THAT(ErrorFrom([&] { ReadAs<Index>("LongStorage", {1}); }), HasSubstr("'LongStorage'"));
}

TEST_F(TorchFileTest, ReadsAnyViewThatLiesWithinItsStorage) {
  std::vector<float> positions(30);
  for (Index i = 0; i < Size(positions); ++i) positions[i] = static_cast<float>(i);
  for (int seed = 0; seed < 200; ++seed) {
    const RandomKey key(seed);
    Shape shape, strides;
    const Index offset = key.Below(10, 0);
    std::vector<double> expected{static_cast<double>(offset)};
    for (Index axis = 0; axis < key.Below(4, 1); ++axis) {
      shape.push_back(key.With(axis).Below(4, 0));
      strides.push_back(key.With(axis).Below(12, 1));
      std::vector<double> next;
      for (const double start : expected)
        for (Index i = 0; i < shape[axis]; ++i)
          next.push_back(start + static_cast<double>(i * strides[axis]));
      expected = next;
    }
    const std::string file =
        FileOf(pt::BytesOf(positions), pt::View("k", "FloatStorage", offset, shape, strides));
    if (expected.empty() || expected.back() < 30) {
      EXPECT_EQ(ReadFrom(file), expected) << seed;
    } else {
      EXPECT_THAT(ErrorFrom([&] { ReadFrom(file); }), HasSubstr("reaches beyond")) << seed;
    }
  }
}

TEST_F(TorchFileTest, AllocatesNothingOnAHeadersWord) {
  const auto error = [&](const Shape &shape, const Shape &strides) {
    return ErrorFrom(
        [&] { ReadFrom(FileOf("1234", pt::View("k", "FloatStorage", 0, shape, strides))); });
  };
  EXPECT_THAT(error({1 << 29, 1 << 29, 1 << 29}, {0, 0, 0}), HasSubstr("more elements than"));
  EXPECT_THAT(error({-1}, {1}), HasSubstr("not a plain, dense tensor"));
  EXPECT_THAT(error({1}, {}), HasSubstr("not a plain, dense tensor"));

  std::string file = pt::Zip({{"a/data.pkl", "}."}});
  file.replace(file.find("PK\1\2") + 24, 4, "\xff\xff\xff\x7f");  // The entry's size.
  EXPECT_THAT(ErrorFrom([&] { ReadFrom(file); }), HasSubstr("Larger than the file"));
}

TEST_F(TorchFileTest, NoticesDamageAndTruncation) {
  const std::string file = FileOf("weig", pt::View("k", "FloatStorage", 0, {}, {}));
  for (Index size = 4; size < Size(file); ++size)
    ASSERT_THAT(ErrorFrom([&] { ReadFrom(file.substr(0, size)); }), HasSubstr("truncated"));
  std::string changed = file;
  changed[changed.find("weig")] = 'W';
  EXPECT_THAT(ErrorFrom([&] { ReadFrom(changed); }), HasSubstr("CRC"));
  ExpectDamageIsContained(file, 500, [&](const std::string &bytes) { ReadFrom(bytes); });
}

TEST_F(TorchFileTest, NamesForeignFiles) {
  const std::vector<std::pair<std::string, std::string>> cases = {
      {"", "is empty"},
      {"version https://git-lfs.github.com/spec/v1\n", "git lfs pull"},
      {"<!DOCTYPE html>", "begins with '<!DOCTYPE html>'"},
      {"\x80\x02\x8a\x0al\xfc", "before 1.6"},
      {"\x08\x07\x12\x07pytorch", "ONNX"},
      {"\x10\0\0\0\0\0\0\0{\"a\":"s, "safetensors"},
      {pt::Zip({{"notes.txt", ""}}), "no data.pkl"},
      {pt::Zip({{"a/data.pkl", "}."}, {"a/constants.pkl", ")."}}), "TorchScript"},
      {pt::Zip({{"a/data.pkl", "}."}, {"a/byteorder", "big"}}), "big-endian"},
      {pt::Zip({{"a/data.pkl", "}."}}, 8), "is compressed"}};
  for (const auto &foreign : cases)
    EXPECT_THAT(ErrorFrom([&] { ReadFrom(foreign.first); }), HasSubstr(foreign.second));
}

}  // namespace
}  // namespace jebena
