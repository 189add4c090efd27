#include "recognizer/output/result_writer.h"

#include <array>
#include <utility>

#include "base/error.h"
#include "base/files.h"
#include "base/option_set.h"

namespace jebena {
namespace {

// In the order of ResultFormat.
constexpr std::array kExtensions{".txt", ".json", ".ctm", ".srt", ".vtt"};
constexpr std::array kKinds{FileKind::kWords, FileKind::kJson, FileKind::kCtm, FileKind::kSrt,
                            FileKind::kVtt};

bool IsSubtitles(ResultFormat format) {
  return format == ResultFormat::kSrt || format == ResultFormat::kVtt;
}

}  // namespace

void OutputOptions::Register(OptionSet *options) {
  options->RegisterChoice("format", &format,
                          {{"text", ResultFormat::kText},
                           {"json", ResultFormat::kJson},
                           {"ctm", ResultFormat::kCtm},
                           {"srt", ResultFormat::kSrt},
                           {"vtt", ResultFormat::kVtt}},
                          "All but text have times; json and ctm have confidences too");
  options->Register("output-dir", &directory, "Write a file for each input into this folder");
}

void OutputOptions::Check(bool has_several_recordings) const {
  if (IsSubtitles(format) && has_several_recordings && directory.empty())
    JEBENA_ERROR << "Subtitles of several recordings need a file each. Give "
                 << "--output-dir=DIR.";
}

FileKind KindOf(ResultFormat format) { return kKinds.at(static_cast<int>(format)); }

std::string FileNameFor(const std::string &name) {
  std::string encoded;
  for (const char c : name) encoded += c == '/' ? "%2F" : c == '%' ? "%25" : std::string(1, c);
  return encoded;
}

ResultWriter::ResultWriter(ResultFormat format, Naming name, Output *output)
    : options_{format, ""}, name_(std::move(name)), output_(output) {}

ResultWriter::ResultWriter(const OutputOptions &options, Naming name, FileNaming file_name,
                           std::function<bool(const Origin &)> is_live)
    : options_(options),
      name_(std::move(name)),
      file_name_(std::move(file_name)),
      is_live_(std::move(is_live)) {
  MakeDirectories(options.directory);
}

ResultWriter::Track &ResultWriter::TrackOf(const Origin &origin) {
  if (const auto known = tracks_.find(origin.channel); known != tracks_.end()) return known->second;
  SignalName name = name_(origin);
  std::unique_ptr<Output> file;
  if (output_ == nullptr) {
    name.line_start = name.separator = "";
    const std::string path = options_.directory + "/" + file_name_(origin) +
                             kExtensions.at(static_cast<int>(options_.format));
    // NOLINTNEXTLINE(modernize-make-unique): an Output cannot be moved.
    file.reset(new Output(is_live_ && is_live_(origin)
                              ? Output::Live(path)
                              : Output::ToPath(path, KindOf(options_.format))));
  }
  Track track{Formatter(options_.format, std::move(name)), std::move(file)};
  return tracks_.emplace(origin.channel, std::move(track)).first->second;
}

void ResultWriter::Write(const Origin &origin, const std::string &text) {
  Track &track = TrackOf(origin);
  // Lines of JSON say whose they are, so the channels of a live call need not wait.
  if (origin.channel > 0 && !track.file && options_.format != ResultFormat::kJson)
    track.waiting += text;
  else if (!text.empty())
    (track.file ? *track.file : *output_).Write(text);
}

void ResultWriter::CloseTrack(const Origin &origin, const std::string &ending) {
  Track &track = TrackOf(origin);
  (track.file ? *track.file : *output_).Write(track.waiting + ending);
  if (track.file) track.file->Close();
  tracks_.erase(origin.channel);
}

bool ResultWriter::MakesDialogue(const Origin &origin) const {
  return origin.channel >= 0 && options_.format != ResultFormat::kCtm &&
         !(is_streaming_ && options_.format == ResultFormat::kJson);
}

void ResultWriter::WriteTurns(const Origin &origin, const std::vector<Dialogue::Turn> &turns) {
  const Origin whole{origin.input};
  for (const auto &[channel, passage] : turns) {
    if (passage.words.empty() && options_.format != ResultFormat::kJson) continue;
    Formatter &formatter = TrackOf(whole).formatter;
    if (std::exchange(last_side_, channel) != channel) {
      SignalName name = name_({origin.input, channel, origin.num_channels});
      if (output_ == nullptr) name.line_start = name.side + ": ";
      Write(whole, formatter.ChangeSide(std::move(name)));
    }
    Write(whole, formatter.Add(passage));
  }
}

void ResultWriter::FinishDialogue(const Origin &origin) {
  const Origin whole{origin.input};
  const Formatter &formatter = TrackOf(whole).formatter;
  CloseTrack(whole, ListsSilentSides() ? formatter.Abandon() : formatter.Finish());
  for (const auto &[channel, track] : std::exchange(tracks_, {}))
    if (ListsSilentSides() && !track.formatter.HasWords()) output_->Write(track.formatter.Finish());
  dialogue_.reset();
  last_side_ = -1;
}

bool ResultWriter::ListsSilentSides() const {
  return output_ != nullptr && !IsSubtitles(options_.format);
}

void ResultWriter::Add(const Origin &origin, const Passage &passage) {
  const std::string text = TrackOf(origin).formatter.Add(passage);
  if (HasOwnTrack(origin)) Write(origin, text);
  if (!MakesDialogue(origin)) return;
  current_ = origin;
  if (!dialogue_) dialogue_.emplace(origin.num_channels);
  WriteTurns(origin, dialogue_->Add(origin.channel, passage));
}

void ResultWriter::Finish(const Origin &origin) {
  const Formatter &formatter = TrackOf(origin).formatter;
  const bool is_silent_so_far = last_side_ < 0 && !formatter.HasWords();
  if (HasOwnTrack(origin) || (ListsSilentSides() && is_silent_so_far))
    CloseTrack(origin, formatter.Finish());
  if (!dialogue_) return;
  WriteTurns(origin, dialogue_->Finish(origin.channel));
  if (origin.channel + 1 == origin.num_channels) FinishDialogue(origin);
}

Listener ResultWriter::Listen(bool writes_guesses, bool is_streaming) {
  is_streaming_ = is_streaming;
  Listener listener;
  listener.heard = [this](const Origin &origin, const Passage &passage) { Add(origin, passage); };
  listener.finished = [this](const Origin &origin) { Finish(origin); };
  if (writes_guesses) {
    listener.guessed = [this](const Origin &origin, const Passage &passage) {
      Write(origin, TrackOf(origin).formatter.Guess(passage));
    };
  }
  return listener;
}

void ResultWriter::Abandon() {
  const bool has_dialogue = dialogue_.has_value();
  for (int channel = 0; has_dialogue && channel < current_.num_channels; ++channel)
    WriteTurns(current_, dialogue_->Finish(channel));
  dialogue_.reset();
  last_side_ = -1;
  for (const auto &[channel, track] : std::exchange(tracks_, {})) {
    if (!track.file && (channel < 0 || !has_dialogue))
      output_->Write(track.waiting + track.formatter.Abandon());
  }
}

}  // namespace jebena
