#include <gmock/gmock.h>

#include <atomic>

#include "base/files.h"
#include "base/overwrite.h"
#include "interop/download/download_model.h"
#include "published/mock_hub.h"
#include "support/paths.h"
#include "support/run_tool.h"
#include "support/speech_tools.h"
#include "support/torch_writer.h"

namespace jebena {
namespace {

using testing::HasSubstr;

// The published model is the tiny TDT.
class AsrDownload : public SpeechToolTest {
 protected:
  enum class Fault { kNone, kBreaksOften, kRefusesTheRest, kIgnoresRanges, kWrongByte, kEndless };

  void SetUp() override {
    SpeechToolTest::SetUp();
    Succeeds("cp -r '" + DataPath("parakeet/tdt") + "' served");
    for (const std::string name :
         {"config.json", "processor_config.json", "tokenizer.json", "model.safetensors"})
      published_.files.push_back({name, Size(scratch_.Read("served/" + name)),
                                  Succeeds("sha256sum served/" + name).substr(0, 64)});
  }

  std::string Respond(const MockHub::Request &request) const {
    constexpr std::string_view kFolder = "/lab/tiny/resolve/abc/";
    if (!StartsWith(request.path, kFolder)) return MockHub::Status("404 Not Found");
    std::string file = scratch_.Read("served/" + request.path.substr(kFolder.size()));
    const Fault fault = EndsWith(request.path, ".safetensors") ? fault_.load() : Fault::kNone;
    if (fault == Fault::kRefusesTheRest && request.first_byte > 0)
      return MockHub::Status("403 Forbidden");
    if (fault == Fault::kWrongByte) file.back() ^= 1;
    if (fault == Fault::kEndless) file += file;
    const bool breaks = fault == Fault::kBreaksOften || fault == Fault::kRefusesTheRest;
    return MockHub::Bytes(file, fault == Fault::kIgnoresRanges ? 0 : request.first_byte,
                          breaks ? 20000 : file.size());
  }

  // Returns the error's message.
  std::string Download(const ModelOutputOptions &output = {}, const std::string &endpoint = "") {
    const Hub hub{endpoint.empty() ? server_.Url() : endpoint, "secret", scratch_.Path("hub")};
    return ErrorFrom([&] {
      DownloadModel(published_, hub, scratch_.Path("new dir/out"),
                    {output, scratch_.Path("downloads")});
    });
  }

  std::string FilesLeft() {
    return Succeeds("find downloads 'new dir' -mindepth 1 -printf '%f\\n' | sort | xargs");
  }

  static constexpr char kSuccess[] = "(no error)";
  PublishedModel published_{
      "tiny", "", "lab/tiny", "abc", PublishedModel::Layout::kTransformers, {}, "A lab", "CC0"};
  std::atomic<Fault> fault_{Fault::kNone};
  MockHub server_{[this](const MockHub::Request &request) { return Respond(request); }};
};

TEST_F(AsrDownload, LeavesOnlyTheModelAndDoesNotFetchItTwice) {
  EXPECT_EQ(Download({"int8"}), kSuccess);
  EXPECT_EQ(FilesLeft(), "out\n");
  EXPECT_THAT(Succeeds("asr-info 'new dir/out'"),
              testing::AllOf(HasSubstr("weights: int8"), HasSubstr("lab/tiny at abc"),
                             HasSubstr("credit: A lab, "), HasSubstr("licence: CC0\n")));
  EXPECT_EQ(server_.TakeRequests().at(3).authorization, "Bearer secret");
  EXPECT_EQ(Download({"int8"}), kSuccess);
  EXPECT_THAT(Download({"float32"}), HasSubstr("--overwrite"));
  EXPECT_TRUE(server_.TakeRequests().empty());
  OverwriteOptions::Global().overwrite = true;
  EXPECT_EQ(Download({"float32"}), kSuccess);
  OverwriteOptions::Global().overwrite = false;
  EXPECT_THAT(Succeeds("asr-info 'new dir/out'"), HasSubstr("weights: float32"));
}

TEST_F(AsrDownload, GoesOnAfterEachBrokenConnection) {
  fault_ = Fault::kBreaksOften;
  EXPECT_EQ(Download(), kSuccess);
  EXPECT_EQ(server_.TakeRequests().back().first_byte, 120000);
}

TEST_F(AsrDownload, ALaterRunGoesOnFromWhatHasArrived) {
  for (const Fault then : {Fault::kNone, Fault::kIgnoresRanges}) {
    fault_ = Fault::kRefusesTheRest;
    EXPECT_THAT(Download(),
                testing::ContainsRegex("Cannot download .*model.safetensors.*403.*HF_TOKEN"));
    EXPECT_FALSE(FileExists(scratch_.Path("new dir/out")));
    server_.TakeRequests();
    fault_ = then;
    EXPECT_EQ(Download(), kSuccess);
    const std::vector<MockHub::Request> requests = server_.TakeRequests();
    ASSERT_EQ(Size(requests), then == Fault::kNone ? 1 : 2);
    EXPECT_EQ(requests[0].first_byte, 20000);
    Succeeds("rm 'new dir/out'");
  }
  scratch_.Write("downloads/tiny.download/model.safetensors.partial", "bytes of something else");
  EXPECT_EQ(Download(), kSuccess);
}

TEST_F(AsrDownload, AWrongFileIsDeleted) {
  for (const Fault fault : {Fault::kWrongByte, Fault::kEndless}) {
    fault_ = fault;
    if (fault == Fault::kEndless) published_.files.back().num_bytes -= 1;
    EXPECT_THAT(Download(), HasSubstr("model.safetensors does not have the published checksum"));
    EXPECT_THAT(FilesLeft(), testing::Not(testing::ContainsRegex("out|safetensors")));
  }
}

TEST_F(AsrDownload, RefusesBeforeFetchingIfTheDiskIsTooSmall) {
  published_.files.back().num_bytes = Index{1} << 60;
  EXPECT_THAT(Download(), HasSubstr("of free space, but"));
  EXPECT_TRUE(server_.TakeRequests().empty());
  EXPECT_EQ(FilesLeft(), "\n");
}

TEST_F(AsrDownload, TakesSoundFilesFromHuggingFacesCacheAndLeavesThemThere) {
  Succeeds(
      "mkdir -p hub/models--lab--tiny/snapshots; cp -r served hub/models--lab--tiny/snapshots/abc\n"
      "sed -i s/silu/gelu/ hub/*/*/abc/config.json; cp -r hub before");
  EXPECT_EQ(Download(), kSuccess);
  const std::vector<MockHub::Request> requests = server_.TakeRequests();
  ASSERT_EQ(Size(requests), 1);
  EXPECT_THAT(requests[0].path, testing::EndsWith("/config.json"));
  Succeeds("diff -r hub before");
}

TEST_F(AsrDownload, TheTokenDoesNotFollowARedirectionAndNoPasswordIsShown) {
  MockHub front([&](const MockHub::Request &request) {
    return MockHub::Status("302 Found", "Location: " + server_.Url() + request.path + "\r\n");
  });
  EXPECT_EQ(Download({}, front.Url()), kSuccess);
  EXPECT_EQ(front.TakeRequests().at(3).authorization, "Bearer secret");
  EXPECT_EQ(server_.TakeRequests().at(3).authorization, "");
  published_.revision = "gone";
  Succeeds("rm 'new dir/out'");
  EXPECT_THAT(Download({}, "http://me:hidden@" + server_.Url().substr(7)),
              testing::AllOf(HasSubstr("404"), testing::Not(HasSubstr("hidden"))));
}

TEST_F(AsrDownload, ImportsIcefallsLayoutWhichHasNoPublishedChecksums) {
  published_.layout = PublishedModel::Layout::kIcefall;
  published_.files = {{"lang/tokens.txt", 100, ""}, {"exp/pretrained.pt", 1 << 20, ""}};
  torch_writer::Checkpoint checkpoint;
  const Network network(CpuDevice(), torch_writer::LeastConfig(), FreshParameters(1));
  const std::string weights = torch_writer::Dictionary(checkpoint.Add(network));
  const std::string bytes =
      checkpoint.Bytes({{"model", weights}, {"num_heads", torch_writer::String("1")}});
  scratch_.Write("served/lang/tokens.txt", torch_writer::kTokens);
  scratch_.Write("served/exp/pretrained.pt", bytes.substr(0, 5000));
  EXPECT_THAT(Download(), HasSubstr("truncated"));
  EXPECT_EQ(FilesLeft(), "\n");
  scratch_.Write("served/exp/pretrained.pt", bytes);
  EXPECT_EQ(Download({"int8"}), kSuccess);
  const Model model = Model::Load(scratch_.Path("new dir/out"), CpuDevice());
  EXPECT_EQ(model.network.store.parameters.back().tensor.ToHost(),
            network.store.parameters.back().tensor.ToHost());
}

TEST_F(AsrDownload, TheToolListsItsModelsAndFollowsTheEnvironment) {
  EXPECT_THAT(Succeeds("asr-download --list"),
              testing::ContainsRegex(
                  "parakeet-tdt-0.6b-v3 +2.5 GB.*\nparakeet-ctc-0.6b.*\nicefall-librispeech"));
  const std::string command = "HF_ENDPOINT=" + server_.Url() +
                              "/ HF_TOKEN=mine HF_HUB_CACHE=hub XDG_CACHE_HOME=cache asr-download ";
  Fails(command + "whisper out", "no model 'whisper'. The models are parakeet");
  Fails(command + "icefall-librispeech digits/text", "exists");
  Fails(command + "icefall-librispeech out", "404");
  const MockHub::Request request = server_.TakeRequests().at(0);
  EXPECT_THAT(request.path, testing::StartsWith("/Zengwei/"));
  EXPECT_EQ(request.authorization, "Bearer mine");
}

}  // namespace
}  // namespace jebena
