#include "serve/parameters.h"

#include <cmath>
#include <sstream>

#include "serve/api_error.h"
#include "serve/replies.h"
#include "serve/serving.h"

namespace jebena {
namespace {

std::string BodyOf(const std::string &request) {
  return request.substr(request.find("\r\n\r\n") + 4);
}

Parameters ParseForm(const std::string &body, const std::string &boundary = "a-boundary-of-ours") {
  std::istringstream stream(body);
  return Parameters::OfForm(stream, "multipart/form-data; boundary=" + boundary, 0);
}

TEST(Parameters, TheAudioArrivesByteForByte) {
  for (const std::string &audio :
       {FirstClip(), std::string("\r\n\r\n--a-boundary-of-our\r\n--\n\r"), std::string("\n"),
        std::string()})
    EXPECT_TRUE(ParseForm(BodyOf(UploadRequest(audio))).audio == audio) << Quoted(audio);
}

TEST(Parameters, AFormThatIsCutAnywhereIsRefused) {
  const std::string body = BodyOf(UploadRequest("RIFF\r\naudio", {{"response_format", "srt"}}));
  for (std::size_t size = 0; size < body.size() - 2; ++size)
    EXPECT_ANY_THROW(ParseForm(body.substr(0, size))) << size;
  EXPECT_EQ(ParseForm(body.substr(0, body.size() - 2)).audio, "RIFF\r\naudio");
  EXPECT_THROW(ParseForm(body, std::string(2000, 'b')), ApiError);
}

TEST(Parameters, OnlyAPlainExtensionIsKeptOfTheFilesName) {
  for (const auto &[given, kept] :
       Fields{{"../x/call.ulaw", "upload.ulaw"}, {"a.wav |", "upload"}, {"a.", "upload"}})
    EXPECT_EQ(ParseForm(BodyOf(UploadRequest("a", {}, {}, given))).audio_name, kept);
}

TEST(Parameters, HotwordsAreTakenAsPeopleTypeAndSaveThem) {
  const auto hotwords = [](const Fields &fields) {
    return ParseForm(BodyOf(UploadRequest("a", fields))).hotwords;
  };
  EXPECT_THAT(hotwords({{"hotwords", "Ann, Bo Li :2.5,,1,000 Maniacs\r# x, y\r\n"},
                        {"hotwords[]", std::string("\xff\xfe\xc5\0s\0a\0", 8)}}),
              testing::ElementsAre("Ann", "Bo Li :2.5", "1,000 Maniacs", "\u00c5sa"));
  EXPECT_THROW(hotwords({{"hotwords", "\xc5sa"}}), ApiError);
  EXPECT_THROW(hotwords({{"hotwords", Join(std::vector<std::string>(1001, "a"), ",")}}), ApiError);
  EXPECT_THROW(hotwords(Fields(2, {"hotwords", std::string(40000, 'a')})), ApiError);
}

TEST(Replies, AnyWordStaysText) {
  const std::string word = "<b>\"\\{x}";
  const Passage passage{0, 2, {{word, 0.5, 1, 0.25f}}};
  Parameters parameters;
  parameters.format = Parameters::Format::kVerboseJson;
  parameters.language = word;
  parameters.includes_subtitles = true;
  const json reply = json::parse(ReplyToUpload(parameters, {passage}, 2, {word}).body);
  for (const json &text : {reply["text"], reply["language"], reply["words"][0]["word"],
                           reply["segments"][0]["text"], reply["warnings"][0]})
    EXPECT_EQ(text, word);
  EXPECT_NEAR(reply["segments"][0]["avg_logprob"].get<double>(), std::log(0.25), 1e-3);
  EXPECT_THAT(reply["vtt"].get<std::string>(), HasSubstr("&lt;b&gt;"));
}

TEST(Replies, AStreamTakesBackAGuessThatComesToNothing) {
  StreamMessages messages(/*includes_subtitles=*/false);
  EXPECT_FALSE(messages.IsNews({}));
  messages.Next({0, 1, {{"uh"}}}, StreamMessages::Kind::kGuess, {});
  EXPECT_TRUE(messages.IsNews({}));
  EXPECT_EQ(json::parse(messages.Next({}, StreamMessages::Kind::kFinal, {}))["segment"], 0);
  EXPECT_FALSE(messages.IsNews({}));
}

}  // namespace
}  // namespace jebena
