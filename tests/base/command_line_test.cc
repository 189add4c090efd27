#include "base/command_line.h"

#include <gmock/gmock.h>

#include "base/random.h"
#include "support/run_tool.h"
#include "support/scratch.h"

namespace jebena {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

struct SampleOptions {
  enum class Method { kGreedy, kBeam };
  bool flag = false;
  int num_bins = 23;
  float rate = 0.1f;
  double scale = 1;
  std::string path;
  std::vector<Index> dims = {1, 2};
  Method method = Method::kGreedy;

  void Register(OptionSet *options) {
    options->Register("flag", &flag, "");
    options->Register("num-bins", &num_bins, "");
    options->Register("rate", &rate, "");
    options->Register("scale", &scale, "");
    options->Register("path", &path, "");
    options->Register("dims", &dims, "");
    options->RegisterChoice("method", &method,
                            {{"greedy", Method::kGreedy}, {"beam", Method::kBeam}}, "");
  }

  std::vector<std::string> Parse(std::vector<const char *> argv) {
    argv.insert(argv.begin(), "tool");
    CommandLine command_line(Size(argv), argv.data(), "Usage");
    Register(&command_line);
    return command_line.ParseBetween(0, 2);
  }
};

TEST(CommandLine, FollowsKaldisRules) {
  SampleOptions options;
  EXPECT_THAT(options.Parse({"--flag", "--num-bins=1", "--NUM_BINS= 80 ", "--dims=3, 4",
                             "--method=beam", "--", "--rate=2", "-"}),
              ElementsAre("--rate=2", "-"));
  EXPECT_TRUE(options.flag);
  EXPECT_EQ(options.num_bins, 80);
  EXPECT_EQ(options.rate, 0.1f);
  EXPECT_THAT(options.dims, ElementsAre(3, 4));
  EXPECT_EQ(options.method, SampleOptions::Method::kBeam);
}

TEST(CommandLine, BeatsConfigFilesWhereverTheyStand) {
  const Scratch scratch;
  const std::string a =
      "--config=" + scratch.Write("a", "# c\r\n--num-bins=1\r\n--rate=2 # c\r\n--flag");
  const std::string b = "--config=" + scratch.Write("b", "--flag=F\n");
  SampleOptions options;
  options.Parse({"--num-bins=7", a.c_str(), b.c_str()});
  EXPECT_EQ(options.num_bins, 7);
  EXPECT_EQ(options.rate, 2);
  EXPECT_FALSE(options.flag);
}

TEST(CommandLine, ExplainsMistakes) {
  const Scratch scratch;
  const std::string config = "--config=" + scratch.Write("x.conf", "\n--num-bin=1\n");
  const std::vector<std::pair<std::vector<const char *>, std::string>> cases = {
      {{config.c_str()}, "x.conf:2: Unknown option '--num-bin'. Did you mean --num-bins?"},
      {{"--num-bins", "3"}, "--num-bins needs a value"},
      {{"--num-bins=3000000000"}, "must be an integer"},
      {{"--rate=nan"}, "finite"},
      {{"--scale=inf"}, "finite"},
      {{"--flag="}, "true or false"},
      {{"--flag=yes"}, "true or false"},
      {{"--dims=1,,2"}, "comma-separated"},
      {{"--method=best"}, "one of greedy|beam"},
      {{"a", "--flag"}, "Options go before"},
      {{"a", "b", "c"}, "Expected 0 to 2 arguments, but got 3"}};
  for (const auto &item : cases)
    EXPECT_THAT(ErrorFrom([&] { SampleOptions().Parse(item.first); }), HasSubstr(item.second));
}

TEST(OptionSet, ConfigTextRestoresValuesExactly) {
  SampleOptions saved, restored;
  OptionSet saving, restoring;
  saved.Register(&saving);
  restored.Register(&restoring);
  saved.path = "a#b\n\\x41 é\xff";
  saved.dims = {};
  for (Index i = 0; i < 200; ++i) {
    saved.rate = std::ldexp(RandomKey(1).Normal(i), i - 100);
    saved.scale = saved.rate / 3.0;
    restoring.ReadConfigText(saving.ToConfigText(), "model");
    ASSERT_EQ(restored.rate, saved.rate);
    ASSERT_EQ(restored.scale, saved.scale);
  }
  EXPECT_EQ(restored.path, saved.path);
  EXPECT_TRUE(restored.dims.empty());
}

TEST(OptionSet, RemembersWhatWasGiven) {
  const char *argv[] = {"tool", "--verbose=1", "--num-bins=23"};
  CommandLine command_line(3, argv, "Usage");
  SampleOptions options;
  options.Register(&command_line);
  command_line.Parse<0>();
  options.num_bins = 5;
  EXPECT_EQ(command_line.GivenAsConfigText(), "--num-bins=23\n");
}

}  // namespace
}  // namespace jebena
