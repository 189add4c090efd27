#pragma once

#include <gmock/gmock.h>

#include <nlohmann/json.hpp>
#include <string>
#include <vector>

#include "audio/audio_file.h"
#include "base/error.h"
#include "base/files.h"
#include "base/strings.h"
#include "serve/client.h"
#include "support/paths.h"
#include "support/recordings.h"
#include "support/run_tool.h"
#include "support/scratch.h"
#include "support/waves.h"

namespace jebena {

using nlohmann::json;
using testing::HasSubstr;

constexpr char kActiveUploads[] = R"(jebena_active{kind="upload"})";
constexpr char kActiveStreams[] = R"(jebena_active{kind="stream"})";

inline std::string OfflineModel() { return DataPath("digits/pauses-v1.safetensors"); }
inline std::string CausalModel() { return DataPath("digits/causal-v1.safetensors"); }
// It says "nine seven seven".
inline std::string FirstClip() { return ReadFile(DataPath("digits/a.wav")); }
inline bool HasProgram(const std::string &name) {
  return RunCommand("command -v " + name).status == 0;
}

// The text of an upload's answer; or its status and error code, such as "400 invalid_audio".
inline std::string Outcome(const Answer &answer) {
  if (answer.Status() == 101) return "101";
  const json body = json::parse(answer.body);
  if (answer.Status() == 200) return body.value("text", "200");
  return NumberToText(answer.Status()) + " " + body.at("error").at("code").get<std::string>();
}

inline std::string PathFor(const Wave &wave) {
  return "/?sample_rate=" + NumberToText(wave.sample_rate);
}

inline void SendWave(const Wave &wave, Index block_size, LiveClient *client) {
  for (Index at = 0; at < wave.NumSamples(); at += block_size)
    client->SendSamples(wave.samples.Data() + at, std::min(block_size, wave.NumSamples() - at));
}

// The final segments' words, and then "Done!" or the error's code.
inline std::string Outcome(const std::vector<std::string> &messages) {
  std::vector<std::string> parts;
  for (const std::string &text : messages) {
    const json message = text == "Done!" ? json(text) : json::parse(text);
    if (message.is_string())
      parts.push_back(text);
    else if (message.contains("error"))
      parts.push_back(message["error"]["code"]);
    else if (message.at("is_final") && message.at("text") != "")
      parts.push_back(message["text"]);
  }
  return Join(parts);
}

}  // namespace jebena
