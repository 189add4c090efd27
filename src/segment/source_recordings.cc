#include "segment/source_recordings.h"

#include <algorithm>
#include <map>
#include <utility>

#include "base/error.h"
#include "base/file_kind.h"
#include "base/files.h"
#include "base/strings.h"
#include "data/import/import_data.h"
#include "data/recordings.h"
#include "io/text_lines.h"

namespace jebena {
namespace {

DataTables ReadLooseDataDir(const std::string &path) {
  DataTables data = DataTables::Read(
      path, [](const std::string & /*name*/, const std::string &error) { JEBENA_ERROR << error; });
  for (const char *name : {"wav.scp", "segments", "text", "utt2spk", "reco2file_and_channel"})
    if (HasEntry(path + "/" + name)) data.Table(name) = ReadValidTable(path, name);
  // A mistyped id would otherwise have the model label what the user has transcribed.
  if (const KeyedFile *text = data.Find("text")) {
    for (const KeyedFile::Line &line : text->Lines()) {
      if (data.Listing()->Find(line.Key()) == nullptr)
        JEBENA_ERROR << text->Where(line) << ": " << Quoted(line.Key()) << " has no line in "
                     << data.Listing()->Path()
                     << ". Each line must be an id, a space and the words.";
    }
  }
  return data;
}

// As in DataDir: a segment's own channel comes first, then the option's, then the recording's side.
Utterance AudioOf(const DataTables &source, const KeyedFile::Line &line, int chosen_channel) {
  Utterance audio;
  audio.id = line.Key();
  audio.recording = source.IdOf(Subject::kRecording, audio.id);
  const auto location = source.ValueOf("wav.scp", audio.recording);
  if (!location)
    JEBENA_ERROR << source.Listing()->Where(line) << ": " << Quoted(audio.recording)
                 << " has no line in wav.scp.";
  audio.location = *location;
  Segment segment = source.SegmentOf(audio.id).value_or(Segment());
  if (segment.channel < 0) segment.channel = chosen_channel;
  audio.segment = segment;
  audio.channel = segment.channel;
  if (const auto file = source.ValueOf("reco2file_and_channel", audio.recording);
      file && audio.channel < 0) {
    audio.channel = ChannelOfSide(SplitKey(*file).second).value_or(kMixedChannels);
    audio.may_be_extracted = true;
  }
  return audio;
}

// Each channel is then compared with all of the text, and keeps its own share.
std::vector<SourceRecording> WithEachChannel(const std::vector<SourceRecording> &recordings) {
  Recordings files(/*cache_bytes=*/0);
  std::vector<SourceRecording> separated;
  for (const SourceRecording &recording : recordings) {
    const Index count =
        recording.audio.channel >= 0 ? 1 : files.Describe(recording.audio).num_channels;
    for (int channel = 0; channel < count; ++channel) {
      SourceRecording &side = separated.emplace_back(recording);
      if (count == 1) continue;
      side.audio.id += "-" + NumberToText(channel);
      Segment segment = side.audio.segment.value_or(Segment());
      side.audio.channel = segment.channel = channel;
      side.audio.segment = segment;
    }
  }
  return separated;
}

}  // namespace

DataTables ReadLooseSource(const std::string &source, const std::string &destination,
                           ImportOptions options) {
  if (IsDataDirSource(source, destination)) {
    CheckSparesSources(destination, {source});
    return ReadLooseDataDir(CheckedDataDirPath(source));
  }
  if (!IsDirectory(source) && HasAudioExtension(source))
    JEBENA_ERROR << source << " is a single recording. Give a folder that holds it, and beside it "
                 << "its transcript if it has one.";
  options.is_loose = true;
  options.normalizer = {};  // Case and punctuation help in cutting, so they go only afterwards.
  return ImportData(source, destination, options);
}

std::vector<SourceRecording> ListRecordings(const DataTables &source,
                                            const ChannelChoice &channel) {
  std::vector<SourceRecording> utterances;
  for (const KeyedFile::Line *line : source.Listing()->Sorted()) {
    std::string text(source.ValueOf("text", line->Key()).value_or(""));
    const std::string speaker(source.IdOf(Subject::kSpeaker, line->Key()));
    utterances.push_back(
        {AudioOf(source, *line, ParseNumber<int>(channel.channel).value_or(kMixedChannels)),
         {{std::move(text), speaker == line->Key() ? "" : speaker}},
         std::string(source.ValueOf("utt2labeller", line->Key()).value_or(""))});
  }
  const auto place_of = [](const SourceRecording &one) -> std::pair<std::string_view, double> {
    return {one.audio.recording, one.audio.segment.value_or(Segment()).start};
  };
  std::stable_sort(utterances.begin(), utterances.end(),
                   [&](const auto &a, const auto &b) { return place_of(a) < place_of(b); });

  std::vector<SourceRecording> recordings;
  std::map<std::pair<std::string, int>, Index> transcribed;  // By recording and channel.
  for (const SourceRecording &utterance : utterances) {
    if (!utterance.HasText()) continue;
    const Utterance &audio = utterance.audio;
    const auto [place, is_new] =
        transcribed.try_emplace({audio.recording, audio.channel}, Size(recordings));
    if (!is_new) {
      SourceRecording &joined = recordings[place->second];
      joined.parts.push_back(utterance.parts.front());
      if (joined.labeller.empty()) joined.labeller = utterance.labeller;
      continue;
    }
    Utterance &whole = recordings.emplace_back(utterance).audio;
    whole.id = audio.recording;
    whole.segment = Segment{0, -1, audio.segment.value_or(Segment()).channel};
  }
  for (SourceRecording &utterance : utterances) {
    if (transcribed.count({utterance.audio.recording, utterance.audio.channel}) == 0)
      recordings.push_back(std::move(utterance));
  }
  return channel.IsEach() ? WithEachChannel(recordings) : recordings;
}

}  // namespace jebena
