#include <csignal>

#include "audio/resample.h"
#include "serve/serving.h"

namespace jebena {
namespace {

class Upload : public testing::Test {
 protected:
  std::string Output(const std::string &command) const {
    const CommandResult result = RunCommand(command, scratch_.Path());
    EXPECT_EQ(result.status, 0) << result.err;
    return result.out;
  }
  std::string Transcribed(const std::string &arguments, const std::string &file) const {
    return Output("asr-transcribe --device=cpu " + arguments + " '" + OfflineModel() + "' " + file);
  }
  std::string Curl(const std::string &arguments) const {
    return Output("curl -sS --noproxy '*' " + arguments +
                  " http://127.0.0.1:" + NumberToText(server_.Port()) + "/v1/audio/transcriptions");
  }

  Scratch scratch_;
  ServerProcess server_{OfflineModel(), {}, {"TMPDIR=" + scratch_.Path("tmp")}};
};

TEST_F(Upload, CurlGetsWhatAsrTranscribeWritesInEachFormat) {
  const JoinedDigits digits(7, 1.5);
  scratch_.Write("long.wav", WavBytes(digits.wave));
  EXPECT_EQ(Curl("-F file=@long.wav -F model=whisper-1"), R"({"text":")" + digits.Text() + "\"}\n");
  for (const std::string format : {"text", "srt", "vtt"})
    EXPECT_EQ(Curl("-F response_format=" + format + " -F file=@long.wav"),
              Transcribed("--format=" + format, "long.wav"));
  EXPECT_EQ(Curl("-F file=@long.wav -F response_format=text -H 'Transfer-Encoding: chunked' "
                 "-H 'Expect: 100-continue' --expect100-timeout 1000"),
            digits.Text() + "\n");

  json words = json::array();
  for (const std::string &line : Split(Trim(Transcribed("--format=json", "long.wav")), '\n')) {
    const json passage = json::parse(line);
    for (const json &word : passage["words"]) words.push_back(word);
  }
  const json verbose = json::parse(
      Curl("-F file=@long.wav -F response_format=verbose_json -F 'include[]=subtitles'"));
  EXPECT_EQ(verbose["words"], words);
  EXPECT_EQ(verbose["srt"], Transcribed("--format=srt", "long.wav"));
  EXPECT_NEAR(verbose["duration"].get<double>(), digits.clips.back().end, 1.6);
  ASSERT_EQ(verbose["segments"].size(), digits.clips.size());
  for (std::size_t i = 0; i < digits.clips.size(); ++i) {
    const json &segment = verbose["segments"][i];
    EXPECT_EQ(segment["id"], i);
    EXPECT_EQ(segment["text"], Join(digits.clips[i].words));
    EXPECT_GT(segment["end"], digits.clips[i].start);
    EXPECT_LT(segment["start"], digits.clips[i].end);
  }
}

TEST_F(Upload, OneConnectionServesSeveralRequestsAndTheMetricsCountThem) {
  RawClient client(server_.Port());
  client.Send(GetRequest("/health") + UploadRequest(FirstClip()) + GetRequest("/v1/models") +
              UploadRequest("Not audio.") + GetRequest("/../etc") +
              GetRequest("/v1/audio/transcriptions"));
  EXPECT_EQ(client.Receive().body, "{\"status\":\"ok\"}\n");
  EXPECT_EQ(Outcome(client.Receive()), "nine seven seven");
  EXPECT_EQ(json::parse(client.Receive().body)["data"][0]["id"], "pauses-v1");
  EXPECT_EQ(Outcome(client.Receive()), "400 invalid_audio");
  EXPECT_EQ(Outcome(client.Receive()), "404 not_found");
  EXPECT_EQ(Outcome(client.Receive()), "405 wrong_method");
  EXPECT_EQ(server_.Metric(R"(jebena_requests_total{route="transcriptions",code="200"})"), 1);
  EXPECT_EQ(server_.Metric(R"(jebena_requests_total{route="transcriptions",code="400"})"), 1);
  EXPECT_EQ(server_.Metric(R"(jebena_decoding_seconds_bucket{kind="upload",le="300"})"), 1);
  EXPECT_NEAR(server_.Metric(R"(jebena_audio_seconds_total{kind="upload"})"),
              AudioFile::FromBytes(FirstClip(), "a").Seconds(), 1e-6);
}

TEST_F(Upload, HotwordsServeOneRequestAndStayOutOfTheLog) {
  scratch_.Write("a.wav", FirstClip());
  scratch_.Write("names.txt", "\xef\xbb\xbf# Ours, all ours\r\nfive :30\r\n\u03a9mega\r\n");
  const std::string biased = Transcribed("--hotwords=names.txt", "a.wav");
  EXPECT_THAT(biased, HasSubstr("five"));
  const json answer = json::parse(Curl("-F file=@a.wav -F hotwords=@names.txt"));
  EXPECT_EQ(answer["text"], Trim(biased));
  EXPECT_THAT(answer["warnings"][0].get<std::string>(), HasSubstr("mega"));
  EXPECT_EQ(Outcome(server_.Ask(UploadRequest(FirstClip()))), "nine seven seven");
  EXPECT_EQ(Outcome(server_.Ask(UploadRequest(FirstClip(), {{"hotwords", "five :101"}}))),
            "400 invalid_hotwords");

  kill(server_.Process(), SIGTERM);
  EXPECT_EQ(server_.Wait(), 0);
  EXPECT_THAT(server_.Log(), testing::Not(testing::ContainsRegex("five|seven|mega|WARNING")));
}

TEST_F(Upload, HotwordsJoinTheServersSearchWhoseFilesAreReadOnce) {
  const std::string clip = DataPath("digits/a.wav");
  for (const std::string search :
       {"--method=beam", "--lm=lm.arpa", "--graph=graph", "--graph=graph --rescore-lm=lm.arpa"}) {
    SCOPED_TRACE(search);
    Output("ngram-train --order=2 '" + DataPath("digits/text") + "' lm.arpa && " +
           "make-graph --lm=lm.arpa '" + OfflineModel() + "' graph");
    scratch_.Write("own.txt", "four :40\n\u03a9mega\n");
    scratch_.Write("both.txt", "four :40\nfive :45\n");
    const std::string own = Transcribed(search + " --hotwords=own.txt", clip);
    const std::string both = Transcribed(search + " --hotwords=both.txt", clip);
    EXPECT_THAT(own, HasSubstr("four"));
    EXPECT_THAT(both, HasSubstr("five"));
    EXPECT_NE(own, both);

    std::vector<std::string> options = SplitWords(search + " --hotwords=own.txt");
    for (std::string &option : options)
      if (!StartsWith(option, "--method"))
        option.insert(option.find('=') + 1, scratch_.Path() + "/");
    const ServerProcess server(OfflineModel(), options);
    Output("rm -r own.txt lm.arpa graph");
    const Answer answer = server.Ask(UploadRequest(FirstClip(), {{"hotwords", "five :45"}}));
    EXPECT_EQ(Outcome(answer), Trim(both));
    EXPECT_THAT(answer.body, testing::Not(HasSubstr("mega")));  // The server's own are private.
    EXPECT_EQ(Outcome(server.Ask(UploadRequest(FirstClip()))), Trim(own));
  }
}

TEST_F(Upload, AnEmptyFieldIsAsGoodAsNone) {
  EXPECT_EQ(Outcome(server_.Ask(UploadRequest(FirstClip(), {{"response_format", ""}}))),
            "nine seven seven");
}

TEST_F(Upload, EachCallerIsToldOfNarrowBandAudio) {
  const Wave wave = Resample(ReadWave(DataPath("digits/a.wav")), 8000);
  for (int i = 0; i < 2; ++i)
    EXPECT_THAT(server_.Ask(UploadRequest(WavBytes(wave))).body, HasSubstr("narrow-band"));
  LiveClient stream(server_.Port(), PathFor(wave));
  stream.Send("Done");
  EXPECT_THAT(stream.ReceiveRest().at(0), HasSubstr("narrow-band"));
}

TEST_F(Upload, ASignalToTheProcessGroupSparesTheFfmpegOfAnUpload) {
  if (!HasProgram("ffmpeg")) GTEST_SKIP() << "ffmpeg is not installed.";
  // The server leads a process group, all of which Ctrl-C would reach.
  scratch_.Write("bin/ffmpeg",
                 "#!/bin/sh\nkill -TERM -$PPID\nPATH=${PATH#*:} exec ffmpeg \"$@\"\n");
  const std::string path(Trim(Output("chmod +x bin/ffmpeg && echo \"$PWD/bin:$PATH\"")));
  ServerProcess server(OfflineModel(), {}, {"PATH=" + path});
  EXPECT_EQ(server.Ask(UploadRequest(ReadFile(DataPath("audio/speech.m4a")))).Status(), 200);
  EXPECT_EQ(server.Wait(), 0);
}

TEST_F(Upload, EachCallerIsToldOfAFileThatIsCutOff) {
  for (int i = 0; i < 2; ++i) {
    const Answer answer =
        server_.Ask(UploadRequest(FirstClip().substr(0, 60000), {{"response_format", "srt"}}));
    EXPECT_THAT(answer.body, HasSubstr("nine"));
    EXPECT_THAT(answer.header.get("Jebena-Warning", ""), HasSubstr("upload.wav is cut off"));
  }
}

TEST_F(Upload, BrowsersFormatsAreDecodedAndLeaveNoFile) {
  if (!HasProgram("ffmpeg")) GTEST_SKIP() << "ffmpeg is not installed.";
  scratch_.Write("a.wav", FirstClip());
  Output("mkdir tmp && ffmpeg -v error -i a.wav -b:a 96k a.webm -b:a 96k a.m4a");
  for (const char *name : {"a.webm", "a.m4a"})
    EXPECT_EQ(Outcome(server_.Ask(UploadRequest(scratch_.Read(name), {}, {}, "blob"))),
              "nine seven seven");
  EXPECT_EQ(Output("ls -A tmp; ls -l /proc/" + NumberToText(server_.Process()) +
                   "/fd | grep -c jebena-audio || true"),
            "0\n");
}

TEST_F(Upload, NoPlaylistPathOrAddressIsFollowed) {
  if (!HasProgram("ffmpeg")) GTEST_SKIP() << "ffmpeg is not installed.";
  const std::string path = scratch_.Write("tmp/secret.wav", FirstClip());
  const std::string url = "http://127.0.0.1:" + NumberToText(server_.Port()) + "/secret.wav";
  for (const std::string &target : {path, "file:" + path, url}) {
    for (const auto &[name, text] :
         Fields{{"a.m3u8",
                 "#EXTM3U\n#EXT-X-TARGETDURATION:3\n#EXTINF:3,\n" + target + "\n#EXT-X-ENDLIST\n"},
                {"a.ffconcat", "ffconcat version 1.0\nfile '" + target + "'\n"},
                {target, target}})
      EXPECT_EQ(Outcome(server_.Ask(UploadRequest(text, {}, {}, name))), "400 invalid_audio")
          << text;
  }
  EXPECT_EQ(server_.Metric(R"(jebena_requests_total{route="other",code="404"})"), 0);
}

TEST_F(Upload, AFaultOfTheMachineIsNotBlamedOnTheAudio) {
  // The temporary folder does not exist.
  EXPECT_EQ(Outcome(server_.Ask(UploadRequest(ReadFile(DataPath("audio/speech.m4a"))))),
            "500 internal_error");
  EXPECT_THAT(server_.AwaitLine("ERROR: "), HasSubstr("TMPDIR"));
}

TEST_F(Upload, MalformedRequestsAreAnswered) {
  const std::string post = "POST /v1/audio/transcriptions HTTP/1.1\r\nHost: localhost\r\n";
  for (const auto &[request, outcome] :
       Fields{{UploadRequest(""), "400 invalid_audio"},
              {UploadRequest(FirstClip(), {{"response_format", "xml"}}), "400 invalid_parameter"},
              {UploadRequest("a", {}, {{"Content-Type", "audio/wav"}}), "400 invalid_parameter"},
              {UploadRequest("a", {}, {{"Content-Length", "many"}}), "400 malformed"},
              {UploadRequest("a", {}, {{"Transfer-Encoding", "chunked"}}), "400 malformed"},
              {post + "\r\n", "411 malformed"},
              {post + std::string(70000, 'a'), "400 malformed"},
              {GetRequest("/%zz"), "400 malformed"},
              {std::string(100, '\x16') + "\r\n\r\n", "400 malformed"}})
    EXPECT_EQ(Outcome(server_.Ask(request)), outcome) << Quoted(request);
}

}  // namespace
}  // namespace jebena
