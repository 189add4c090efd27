#include <fmt/format.h>

#include <cstdlib>
#include <filesystem>
#include <thread>

#include "serve/serving.h"

namespace jebena {
namespace {

// Headless Chromium, driven through its DevTools protocol. Its microphone plays one file.
class Page : public testing::Test {
 protected:
  void SetUp() override {
    if (std::getenv("JEBENA_LARGE_TESTS") == nullptr) GTEST_SKIP() << "'make test-large' runs it.";
    if (!HasProgram("chromium")) GTEST_SKIP() << "Chromium is not installed.";
    server_.emplace(CausalModel(),
                    std::vector{"--api-key-file=" + scratch_.Write("key", "op,en/sesame")});
    browser_.emplace(SplitWords(fmt::format(
        "chromium --headless --no-sandbox --disable-gpu --disable-background-networking "
        "--disable-component-update --no-proxy-server --log-level=3 --remote-debugging-port=0 "
        "--user-data-dir={} --use-fake-ui-for-media-stream --use-fake-device-for-media-stream "
        "--use-file-for-fake-audio-capture={}%noloop about:blank",
        scratch_.Path("profile"), scratch_.Write("spoken.wav", WavBytes(spoken_.wave)))));
    const std::string address = browser_->AwaitLine("DevTools listening on ws://127.0.0.1:");
    tools_.emplace(std::stoi(address), address.substr(address.find('/')));
    Call("Browser.setDownloadBehavior",
         {{"behavior", "allow"}, {"downloadPath", scratch_.Path("saved")}});
    const json target = Call("Target.createTarget", {{"url", "about:blank"}})["targetId"];
    session_ =
        Call("Target.attachToTarget", {{"targetId", target}, {"flatten", true}})["sessionId"];
    Call("Page.navigate", {{"url", fmt::format("http://127.0.0.1:{}/", server_->Port())}});
    Await("document.querySelector('#key-row')?.hidden === false");
    Evaluate(
        "q = (selector) => document.querySelector(selector); q('#key').value = 'op,en/sesame'");
  }

  json Call(const std::string &method, const json &parameters) {
    json request{{"id", ++num_calls_}, {"method", method}, {"params", parameters}};
    if (!session_.empty()) request["sessionId"] = session_;
    tools_->Send(request.dump());
    while (true) {
      const json message = json::parse(tools_->Receive().value());
      if (message.value("id", 0) == num_calls_) return message.value("result", message);
    }
  }

  json Evaluate(const std::string &script) {
    return Call("Runtime.evaluate", {{"expression", script},
                                     {"returnByValue", true},
                                     {"userGesture", true}})["result"]["value"];
  }

  void Await(const std::function<bool()> &condition, const std::string &what) {
    for (int i = 0; !condition(); ++i) {
      if (i == 600)
        JEBENA_ERROR << "Never: " << what << "\n" << Evaluate("document.body.innerText");
      std::this_thread::sleep_for(std::chrono::milliseconds(100));
    }
  }
  void Await(const std::string &script) {
    Await([&] { return Evaluate(script) == true; }, script);
  }

  void Choose(const std::string &path) {
    const json input =
        Call("Runtime.evaluate", {{"expression", "q('#file')"}})["result"]["objectId"];
    Call("DOM.setFileInputFiles", {{"objectId", input}, {"files", json::array({path})}});
  }

  std::string Words() {
    return Join(SplitWords(Evaluate("q('#transcript').innerText").get<std::string>()));
  }

  std::string Save(const std::string &button, const std::string &name) {
    Evaluate("q('" + button + "').click()");
    Await([&] { return std::filesystem::exists(scratch_.Path("saved/" + name)); }, name);
    return scratch_.Read("saved/" + name);
  }

  void ExpectTheLastWordPlays() {
    EXPECT_EQ(Evaluate("word = [...document.querySelectorAll('.word')].pop(); word.click(); "
                       "q('#player').currentTime == word.dataset.start"),
              true);
    Await(
        "q('#player').played.length > 0 && q('#player').played.start(0) > word.dataset.start - "
        "0.1");
  }

  const Scratch scratch_;
  const JoinedDigits spoken_{3, 2};
  std::optional<ServerProcess> server_;

 private:
  std::optional<Child> browser_;
  std::optional<LiveClient> tools_;
  std::string session_;
  int num_calls_ = 0;
};

TEST_F(Page, TranscribesAFileAndSavesItsSubtitles) {
  Choose(scratch_.Path("spoken.wav"));
  Await("!q('#tools').hidden");
  const auto transcribed = [&](const std::string &format) {
    return RunCommand("asr-transcribe --format=" + format + " '" + CausalModel() + "' spoken.wav",
                      scratch_.Path())
        .out;
  };
  EXPECT_EQ(Words() + "\n", transcribed("text"));
  EXPECT_EQ(Save("#save-srt", "spoken.srt"), transcribed("srt"));
  ExpectTheLastWordPlays();

  // The server's message quotes the hotword.
  Evaluate("q('#hotwords').value = '<img src=x> :999'");
  Choose(scratch_.Path("spoken.wav"));
  Await("q('#status.failed')?.textContent.includes('<img src=x>')");
  EXPECT_EQ(Evaluate("document.querySelectorAll('img, .word').length"), 0);
}

TEST_F(Page, TranscribesTheMicrophone) {
  Evaluate("q('#record').click()");
  Await("document.querySelectorAll('#transcript p').length >= 3 && !q('.guess')");
  Evaluate("q('#record').click()");
  Await("!q('#tools').hidden && !q('#status.failed')");
  EXPECT_EQ(Words(), spoken_.Text());
  EXPECT_THAT(Save("#save-vtt", "recording.vtt"),
              testing::MatchesRegex("WEBVTT\n\n00:.*nine.*six.*"));
  ExpectTheLastWordPlays();
}

}  // namespace
}  // namespace jebena
