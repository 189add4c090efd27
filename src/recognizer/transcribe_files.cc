#include "recognizer/transcribe_files.h"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <map>
#include <memory>
#include <optional>
#include <set>

#include "audio/audio_stream.h"
#include "base/files.h"
#include "base/option_set.h"
#include "base/overwrite.h"
#include "base/strings.h"
#include "data/audio_listing.h"
#include "io/json_string.h"
#include "text/scripts.h"

namespace jebena {
namespace {

std::vector<std::string> WithFoldersListed(const std::vector<std::string> &arguments) {
  std::vector<std::string> paths;
  for (const std::string &argument : arguments) {
    const std::vector<std::string> files =
        IsDirectory(argument) ? AudioFilesBelow(argument) : std::vector{argument};
    if (files.empty())
      JEBENA_ERROR << "The folder " << argument << " has no audio files."
                   << (FileExists(argument + "/wav.scp") ? " asr-decode takes a data directory."
                                                         : "");
    paths.insert(paths.end(), files.begin(), files.end());
  }
  return paths;
}

// All parts of a path, as a name that is neither hidden nor too long for a file.
std::string FullName(const std::filesystem::path &path) {
  constexpr Index kMostBytes = 200;
  const std::string name = FileNameFor(path.lexically_normal());
  if (Size(name) > kMostBytes)
    return path.stem().string() + fmt::format("-{:016x}", std::hash<std::string>()(name));
  return name[0] == '.' ? "%2E" + name.substr(1) : name;
}

// Base names with no extension. Where different paths would share one, they keep all their parts.
// So does call.0.wav beside call.wav, if that has a file for each channel.
std::vector<std::string> ShortNames(const std::vector<std::string> &paths, bool names_channels) {
  const auto stem = [](const std::string &path) {
    return path == "-" ? "stdin" : std::filesystem::path(path).stem().string();
  };
  std::map<std::string, std::set<std::string>> paths_by_stem;
  for (const std::string &path : paths) paths_by_stem[stem(path)].insert(path);
  const auto is_free = [&](const std::string &name) {
    const std::size_t dot = name.rfind('.');
    const bool is_channel = names_channels && dot != std::string::npos &&
                            ParseNumber<int>(name.substr(dot + 1)).has_value() &&
                            paths_by_stem.count(name.substr(0, dot)) > 0;
    return paths_by_stem.at(name).size() == 1 && !is_channel;
  };
  std::vector<std::string> names;
  names.reserve(paths.size());
  for (const std::string &path : paths)
    names.push_back(is_free(stem(path)) ? stem(path) : FullName(path));
  return names;
}

std::string ChannelSuffix(const Origin &origin) {
  return origin.channel < 0 ? "" : "-" + NumberToText(origin.channel);
}

// For a person who watches a stream: a line for each passage, and below them the latest guess.
Listener TerminalView(Output *terminal) {
  constexpr char kClearLine[] = "\r\033[K";
  constexpr Index kWidth = 78;  // A line that wrapped could not be cleared.
  const auto heard = [=](const Origin &, const Passage &passage) {
    terminal->Write(kClearLine + passage.Text() + (passage.words.empty() ? "" : "\n"));
  };
  const auto guessed = [=](const Origin &, Passage guess) {
    while (DisplayWidth(guess.Text()) > kWidth) guess.words.erase(guess.words.begin());
    terminal->Write(kClearLine + guess.Text());
  };
  return {heard, guessed};
}

// An input whose file may not be replaced fails alone, as one that cannot be read does.
Listener GoingOnAfterRefusals(const Listener &inner) {
  const auto refused = std::make_shared<std::optional<std::size_t>>();
  const auto guarded = [=](const auto &callback) {
    return [=](const Origin &origin, const auto &...passage) {
      try {
        if (*refused != origin.input) callback(origin, passage...);
      } catch (const MachineError &) {
        throw;
      } catch (const Error &error) {
        *refused = origin.input;
        inner.failed(origin.input, error.what());
      }
    };
  };
  Listener listener = inner;
  listener.heard = guarded(inner.heard);
  listener.finished = guarded(inner.finished);
  if (inner.guessed) listener.guessed = guarded(inner.guessed);
  return listener;
}

}  // namespace

void TranscribeOptions::Register(OptionSet *options) {
  recognizer.Register(options);
  recognizer.audio.Register(options);
  output.Register(options);
  options->Register(
      "partial-results", &writes_partials,
      "With --streaming and --format=json, also write the words that may still change");
}

bool TranscribeAndPrint(const std::string &model_path, const std::vector<std::string> &arguments,
                        const TranscribeOptions &options) {
  const std::vector<std::string> paths = WithFoldersListed(arguments);
  const ChannelChoice &channel = options.recognizer.audio.channel;
  const bool has_several = paths.size() > 1 || paths != arguments || channel.IsEach();
  options.output.Check(paths.size() > 1);
  if (!options.output.directory.empty()) std::for_each(paths.begin(), paths.end(), NoteRecording);
  if (options.writes_partials &&
      !(options.recognizer.is_streaming && options.output.format == ResultFormat::kJson))
    JEBENA_ERROR << "--partial-results needs --streaming and --format=json.";
  RecognizerOptions settings = options.recognizer;
  settings.audio.ends_at_interrupt = settings.is_streaming;
  const Recognizer recognizer = Transcriber::MakeRecognizer(model_path, settings);

  const std::vector<std::string> names = ShortNames(paths, channel.IsEach());
  const auto name = [&](const Origin &origin) {
    const std::string &path = paths[origin.input];
    const int side = ParseNumber<int>(channel.channel).value_or(origin.channel);
    return SignalName{
        has_several ? path + ChannelSuffix(origin) + "\t" : "", "",
        "\"file\":" + JsonString(path) + (side < 0 ? "" : ",\"channel\":" + NumberToText(side)),
        names[origin.input], side < 0 ? "" : SideOfChannel(side)};
  };
  const auto file_name = [&](const Origin &origin) {
    return names[origin.input] + (origin.channel < 0 ? "" : "." + NumberToText(origin.channel));
  };
  // What a speaker said cannot be read again.
  const auto is_live = [&](const Origin &origin) {
    return options.recognizer.is_streaming && IsLiveInput(paths[origin.input]);
  };
  Output output("-");
  ResultWriter writer = options.output.directory.empty()
                            ? ResultWriter(options.output.format, name, &output)
                            : ResultWriter(options.output, name, file_name, is_live);

  const bool is_watched = options.recognizer.is_streaming && !has_several &&
                          options.output.format == ResultFormat::kText &&
                          options.output.directory.empty() && isatty(STDOUT_FILENO) != 0;
  Listener listener = is_watched ? TerminalView(&output)
                                 : writer.Listen(options.writes_partials, settings.is_streaming);
  bool has_failed = false;
  listener.failed = [&](std::size_t, const std::string &message) {
    writer.Abandon();
    JEBENA_LOG << "ERROR: " << message;
    has_failed = true;
  };
  if (!options.output.directory.empty()) listener = GoingOnAfterRefusals(listener);
  recognizer.TranscribeFiles(paths, listener);
  output.Close();
  return !has_failed;
}

}  // namespace jebena
