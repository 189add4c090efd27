#include "serve/serving.h"

namespace jebena {
namespace {

TEST(Access, AnotherSitesPageIsRefused) {
  const ServerProcess server(OfflineModel());
  const auto expect = [&](const Fields &headers, const std::string &refusal) {
    SCOPED_TRACE(testing::PrintToString(headers));
    EXPECT_EQ(Outcome(server.Ask(UploadRequest(FirstClip(), {}, headers))),
              refusal.empty() ? "nine seven seven" : refusal);
    EXPECT_EQ(Outcome(server.Ask(StreamRequest("/", headers))), refusal.empty() ? "101" : refusal);
  };
  for (const std::string host : {"LocalHost:8000", "127.0.0.1:8000", "[::1]:8000"})
    expect({{"Host", host}, {"Origin", "http://" + host}}, "");
  for (const char *origin :
       {"https://other.example", "http://localhost:3000", "null", "http://localhost.other.example"})
    expect({{"Origin", origin}}, "403 forbidden_origin");
  // After DNS rebinding, the origin is the host's own.
  for (const std::string host : {"other.example:8000", "127.0.0.1.other.example", "notlocalhost"})
    expect({{"Host", host}, {"Origin", "http://" + host}}, "403 forbidden_host");
  EXPECT_EQ(Outcome(server.Ask(GetRequest("/metrics", {{"Host", "other.example"}}))),
            "403 forbidden_host");
  EXPECT_THAT(server.Ask(GetRequest("/")).header.get("Content-Security-Policy"),
              HasSubstr("frame-ancestors 'none'"));
}

TEST(Access, TheKeyIsNeededForAllButThePageAndHealth) {
  const Scratch scratch;
  const ServerProcess from_file(
      OfflineModel(), {"--api-key-file=" + scratch.Write("key", "\xef\xbb\xbfsesame\r\n")});
  const ServerProcess from_variable(OfflineModel(), {}, {"JEBENA_API_KEY=sesame"});
  for (const ServerProcess *server : {&from_file, &from_variable}) {
    for (const std::string wrong :
         {"", "Bearer ", "Bearer sesam", "Bearer sesamesesame", "Bearer Sesame", "sesame"}) {
      const Fields headers{{"Authorization", wrong}};
      for (const std::string &request :
           {UploadRequest(FirstClip(), {}, headers), StreamRequest("/", headers),
            GetRequest("/metrics", headers), GetRequest("/v1/models", headers)})
        EXPECT_EQ(Outcome(server->Ask(request)), "401 invalid_api_key") << wrong;
    }
    // Behind a proxy, the host has any name.
    EXPECT_EQ(Outcome(server->Ask(UploadRequest(
                  FirstClip(), {}, {{"Authorization", "Bearer sesame"}, {"Host", "asr.example"}}))),
              "nine seven seven");
    EXPECT_EQ(Outcome(server->Ask(StreamRequest("/", {{"Authorization", "Basic OnNlc2FtZQ=="}}))),
              "101");
    const Answer browser =
        server->Ask(StreamRequest("/", {{"Sec-WebSocket-Protocol", "jebena, key.736573616d65"}}));
    EXPECT_EQ(browser.header.get("Sec-WebSocket-Protocol", ""), "jebena");
    EXPECT_EQ(
        Outcome(server->Ask(StreamRequest("/", {{"Sec-WebSocket-Protocol", "jebena, key.7365"}}))),
        "401 invalid_api_key");
    for (const char *path : {"/", "/page.js", "/health"})
      EXPECT_EQ(server->Ask(GetRequest(path)).Status(), 200);
  }
}

TEST(Access, FfmpegInheritsNeitherTheKeyNorASocket) {
  const Scratch scratch;
  scratch.Write("ffmpeg", "#!/bin/sh\n{ env; ls -l /proc/$$/fd; } >\"$0.saw\"\n");
  RunCommand("chmod +x ffmpeg", scratch.Path());
  const ServerProcess server(
      OfflineModel(), {},
      {"JEBENA_API_KEY=sesame", "PATH=" + scratch.Path() + ":" + std::getenv("PATH")});
  server.Ask(UploadRequest(ReadFile(DataPath("audio/speech.m4a")), {},
                           {{"Authorization", "Bearer sesame"}}));
  EXPECT_THAT(
      scratch.Read("ffmpeg.saw"),
      testing::AllOf(HasSubstr("pipe:"), testing::Not(testing::ContainsRegex("sesame|socket:"))));
}

TEST(Access, TheServerDoesNotStartUnsafelyOrOnATakenPort) {
  const ServerProcess running(OfflineModel());
  for (const auto &[command, message] :
       Fields{{"asr-serve --host=0.0.0.0", "needs an API key"},
              {"JEBENA_API_KEY= asr-serve", "must be one word"},
              {"asr-serve --api-key-file=<(printf 'a\\nb\\n')", "on one line"},
              {"asr-serve --port=" + NumberToText(running.Port()), "Choose another --port"}}) {
    const CommandResult result = RunCommand(command + " no-such-model");
    EXPECT_EQ(result.status, 1);
    EXPECT_THAT(result.err, HasSubstr(message));
  }
}

}  // namespace
}  // namespace jebena
