#include "data/dir/table_kind.h"

#include <algorithm>

#include "base/error.h"
#include "base/strings.h"
#include "data/dir/audio_stamp.h"
#include "data/dir/segment.h"
#include "io/text_lines.h"

namespace jebena {
namespace {

constexpr char kLocationLine[] = "an id, a space, and a file name or command";
constexpr char kSecondsLine[] = "an id and a number of seconds (such as 1.5)";
constexpr char kWordLine[] = "an id and one word";

bool IsAnything(std::string_view /*value*/) { return true; }
bool IsSomething(std::string_view value) { return !value.empty(); }
bool IsWord(std::string_view value) { return !value.empty() && SplitKey(value).second.empty(); }
bool IsCount(std::string_view value) { return ParseNumber<Index>(value).value_or(-1) >= 0; }
bool IsSegment(std::string_view value) {
  return Segment::Parse(SplitKey(value).second).has_value();
}
bool IsSide(std::string_view value) { return ChannelOfSide(SplitKey(value).second).has_value(); }

bool IsSeconds(std::string_view value) {
  const double seconds = ParseNumber<double>(value).value_or(-1);
  return seconds >= 0 && seconds < Segment::kMaxSeconds;
}

}  // namespace

const std::vector<TableKind> &TableKind::All() {
  static const std::vector<TableKind> kinds = {
      {"wav.scp", Subject::kRecording, kLocationLine, IsSomething},
      {"segments", Subject::kUtterance,
       "an utterance, its recording, a start and a later end in seconds (such as 1.5), and perhaps "
       "a channel",
       IsSegment},
      {"feats.scp", Subject::kUtterance, kLocationLine, IsSomething},
      {"text", Subject::kUtterance, "an id and its words", IsAnything},
      {"utt2spk", Subject::kUtterance, "an utterance and one speaker", IsWord},
      {"utt2dur", Subject::kUtterance, kSecondsLine, IsSeconds},
      {"utt2num_frames", Subject::kUtterance, "an id and a number of frames", IsCount},
      {"utt2lang", Subject::kUtterance, kWordLine, IsWord},
      {"utt2uniq", Subject::kUtterance, kWordLine, IsWord},
      {"utt2warp", Subject::kUtterance, kWordLine, IsWord},
      {"utt2score", Subject::kUtterance, kWordLine, IsWord, true},
      // The model that wrote some or all of an utterance's words.
      {"utt2labeller", Subject::kUtterance, kWordLine, IsWord, true},
      {"vad.scp", Subject::kUtterance, kLocationLine, IsSomething},
      {"reco2dur", Subject::kRecording, kSecondsLine, IsSeconds},
      {"reco2file_and_channel", Subject::kRecording, "a recording, a file's id, and A or B", IsSide,
       true},
      {"spk2utt", Subject::kSpeaker, "a speaker and their utterances", IsSomething},
      {"spk2gender", Subject::kSpeaker, kWordLine, IsWord},
      {"spk2warp", Subject::kSpeaker, kWordLine, IsWord},
      {"cmvn.scp", Subject::kSpeaker, kLocationLine, IsSomething},
      // Scripts that know nothing of stamps may drop utterances, so this table is never reported as
      // faulty.
      {kStampTable, Subject::kUtterance, "an id and a stamp", IsAnything, true}};
  return kinds;
}

bool TableKind::IsDescriptive() const {
  const std::string_view table = name;
  return table == "utt2dur" || table == "utt2num_frames" || table == "reco2dur" ||
         table == "spk2gender";
}

const TableKind &TableKind::Named(std::string_view name) {
  const auto found = std::find_if(All().begin(), All().end(),
                                  [&](const TableKind &kind) { return kind.name == name; });
  JEBENA_CHECK(found != All().end()) << name;
  return *found;
}

std::string TableKind::DescribeMalformed(const KeyedFile &file, const KeyedFile::Line &line) const {
  return file.Where(line) + ": Expected " + expected + ", but found " + Quoted(line.Text()) + ".";
}

std::string TableKind::DescribeRepeat(const KeyedFile &file, const KeyedFile::Line &line) {
  return file.Where(line) + ": The id " + Quoted(line.Key()) +
         " appears twice; it is also on line " + NumberToText(file.Find(line.Key())->Number()) +
         ".";
}

}  // namespace jebena
