#include "data/dir/data_dir.h"

#include <algorithm>
#include <utility>

#include "base/counted.h"
#include "base/error.h"
#include "base/files.h"
#include "base/option_range.h"
#include "base/option_set.h"
#include "base/parallel.h"
#include "base/strings.h"
#include "data/dir/data_tables.h"
#include "data/dir/table_join.h"
#include "data/recordings.h"
#include "io/text_lines.h"

namespace jebena {
namespace {

using Line = KeyedFile::Line;

bool Has(const DataDir &dir, const char *name) { return HasEntry(dir.path + "/" + name); }

// Counts ids, and keeps the first few for a message.
class SomeIds {
 public:
  void Add(std::string_view id) {
    if (count_++ < kMaxNamed) named_.emplace_back(id);
  }
  Index Count() const { return count_; }
  std::string Text() const {
    return Join(named_, ", ") +
           (count_ > kMaxNamed ? " and " + std::to_string(count_ - kMaxNamed) + " more" : "");
  }

 private:
  static constexpr Index kMaxNamed = 10;
  std::vector<std::string> named_;
  Index count_ = 0;
};

// Most transcripts need no change, and splitting a million of them takes seconds.
bool IsPlainlySpaced(std::string_view text) {
  const auto is_plain = [](char byte) { return byte >= ' ' && (byte & 0x80) == 0; };
  return std::all_of(text.begin(), text.end(), is_plain) &&
         text.find("  ") == std::string_view::npos;
}

// Lists a directory's utterances, and adds to them what its other tables say.
class ListingReader {
 public:
  ListingReader(const std::string &listing, DataDir *dir)
      : dir_(*dir), listing_path_(dir->path + "/" + listing) {
    const bool lists_segments = listing == "segments";
    ScanValidTable(dir_.path, listing, [&](std::string_view id, std::string_view value) {
      const Index row = columns_.count++;
      columns_.ids.Set(row, id);
      if (lists_segments) {
        SetSegment(row, value);
      } else {
        columns_.locations.Set(row, value);
      }
      return ids_.Add(row) == row;
    });
    if (columns_.count == 0) JEBENA_ERROR << listing_path_ << " lists no utterances.";
    is_kept_.assign(columns_.count, true);
  }

  void AttachSegments() {
    JoinByUtterance("segments", [&](Index row, std::string_view value) { SetSegment(row, value); });
  }

  void AttachRecordings() {
    ColumnIndex recordings(&columns_.recordings);
    for (Index row = 0; row < columns_.count; ++row) recordings.Add(row);
    TableJoin join(dir_.path, "wav.scp", recordings, columns_.count,
                   [&](Index row, std::string_view value) { columns_.locations.Set(row, value); });
    for (Index row = 0; row < columns_.count; ++row) {
      const Index first = recordings.Find(columns_.recordings[row]);
      columns_.locations.Share(row, first);
      join.has_line[row] = join.has_line[first];
    }
    const SomeIds orphans = DropThoseWithoutLine(join);
    if (IsEmpty())
      JEBENA_ERROR << "None of the recordings that " << listing_path_ << " names is in "
                   << join.unmatched.Path() << ".";
    ReportSkipped(orphans, "whose recording is not in " + join.unmatched.Path());
  }

  void AttachTranscripts() {
    const TableJoin join = JoinByUtterance("text", [&](Index row, std::string_view text) {
      if (IsPlainlySpaced(text)) return columns_.texts.Set(row, text);
      columns_.texts.Set(row, Join(SplitWords(text)));
    });
    const std::string &path = join.unmatched.Path();
    if (join.first_key.empty()) JEBENA_ERROR << path << " has no transcripts.";
    const SomeIds untranscribed = DropThoseWithoutLine(join);
    if (IsEmpty())
      JEBENA_ERROR << path << " and " << listing_path_ << " have no utterance in common: "
                   << "their first ids are " << Quoted(join.first_key) << " and "
                   << Quoted(columns_.ids[0]) << ". Each line must be an id, a space and the rest.";
    ReportSkipped(untranscribed, "with no line in " + path);
    ReportUnlisted(join.unmatched);
  }

  void ReportUnlisted(const KeyedFile &other) {
    SomeIds unlisted;
    for (const Line &line : other.Lines()) {
      if (ids_.Find(line.Key()) < 0) unlisted.Add(line.Key());
    }
    ReportSkipped(unlisted, "with no line in " + listing_path_);
  }

  void AttachSpeakers() {
    JoinByUtterance("utt2spk",
                    [&](Index row, std::string_view name) { columns_.speakers.Set(row, name); });
    ReportUnassigned("utt2spk");
  }

  void AttachSpeakersFromSpk2Utt() {
    const KeyedFile spk2utt = ReadValidTable(dir_.path, "spk2utt");
    for (const Line &line : spk2utt.Lines()) {
      for (const std::string &id : SplitWords(line.Value())) {
        const Index row = ids_.Find(id);
        if (row < 0) continue;
        if (!columns_.speakers[row].empty()) {
          const KeyedFile utt2spk = InvertSpk2Utt(spk2utt);
          JEBENA_ERROR << TableKind::DescribeRepeat(utt2spk, utt2spk.Repeats().front());
        }
        columns_.speakers.Set(row, line.Key());
      }
    }
    ReportUnassigned("spk2utt");
  }

  UtteranceColumns Finish() {
    columns_.Keep(is_kept_);
    return std::move(columns_);
  }

 private:
  TableJoin JoinByUtterance(const std::string &name,
                            const std::function<void(Index, std::string_view)> &attach) const {
    return {dir_.path, name, ids_, columns_.count, attach};
  }

  void SetSegment(Index row, std::string_view value) {
    const auto [recording, times] = SplitKey(value);
    columns_.recordings.Set(row, recording);
    UtteranceColumns::Cut &cut = columns_.CutOf(row);
    cut.segment = Segment::Parse(times).value_or(Segment());
    cut.has_segment = true;
  }

  SomeIds DropThoseWithoutLine(const TableJoin &join) {
    SomeIds dropped;
    for (Index row = 0; row < columns_.count; ++row) {
      if (!is_kept_[row] || join.has_line[row]) continue;
      is_kept_[row] = false;
      dropped.Add(columns_.ids[row]);
    }
    return dropped;
  }

  bool IsEmpty() const { return std::count(is_kept_.begin(), is_kept_.end(), true) == 0; }

  void ReportSkipped(const SomeIds &ids, const std::string &reason) {
    if (ids.Count() == 0) return;
    dir_.num_skipped += ids.Count();
    JEBENA_WARN << "Skipping " << Counted(ids.Count(), "utterance") << " " << reason << ": "
                << ids.Text();
  }

  void ReportUnassigned(const char *table) const {
    SomeIds unassigned;
    for (Index row = 0; row < columns_.count; ++row) {
      if (is_kept_[row] && columns_.speakers[row].empty()) unassigned.Add(columns_.ids[row]);
    }
    if (unassigned.Count() > 0)
      JEBENA_WARN << "Utterances with no line in " << dir_.path << "/" << table
                  << " count as their own speakers: " << unassigned.Text();
  }

  DataDir &dir_;
  std::string listing_path_;
  UtteranceColumns columns_;
  ColumnIndex ids_{&columns_.ids};
  std::vector<bool> is_kept_;
};

UtteranceColumns ReadTables(Transcripts transcripts, DataDir *dir) {
  const bool is_segmented = Has(*dir, "segments");
  const char *audio_listing = is_segmented ? "segments" : "wav.scp";
  ListingReader reader(dir->stored_features ? "feats.scp" : audio_listing, dir);
  if (is_segmented && dir->stored_features) {
    reader.AttachSegments();
  } else if (is_segmented) {
    reader.AttachRecordings();
  }
  if (transcripts == Transcripts::kRequired) {
    reader.AttachTranscripts();
  } else if (dir->stored_features && Has(*dir, audio_listing)) {
    reader.ReportUnlisted(KeyedFile::Read(dir->path + "/" + audio_listing));
  }
  if (Has(*dir, "utt2spk")) {
    reader.AttachSpeakers();
  } else if (Has(*dir, "spk2utt")) {
    reader.AttachSpeakersFromSpk2Utt();
  }
  return reader.Finish();
}

void SetChannel(int channel, Utterance *utterance) {
  utterance->channel = channel;
  utterance->may_be_extracted = false;
  utterance->side = SideOfChannel(channel);
}

bool NamesItsChannel(const Utterance &utterance) {
  return utterance.segment && utterance.segment->channel >= 0;
}

// A segment's own channel comes first, then the option's, then reco2file_and_channel's.
void AttachChannels(const DataDir &dir, const ChannelChoice &choice, UtteranceColumns *columns) {
  constexpr char kSides[] = "reco2file_and_channel";
  const KeyedFile sides = Has(dir, kSides) ? ReadValidTable(dir.path, kSides) : KeyedFile();
  const int chosen = ParseNumber<int>(choice.channel).value_or(kMixedChannels);
  for (Index row = 0; row < columns->count; ++row) {
    const int own = row < Size(columns->cuts) ? columns->cuts[row].segment.channel : -1;
    if (sides.Lines().empty() && own < 0 && chosen < 0) continue;
    Utterance utterance = columns->Get(row);
    if (const Line *line = sides.Find(utterance.recording)) {
      const auto [file, side] = SplitKey(line->Value());
      utterance.recording = file;
      utterance.side = side;
      utterance.channel = ChannelOfSide(side).value_or(kMixedChannels);
      utterance.may_be_extracted = true;
    }
    if (own >= 0 || chosen >= 0) SetChannel(own >= 0 ? own : chosen, &utterance);
    columns->Set(row, utterance);
  }
}

std::vector<Index> CountChannels(const UtteranceColumns &columns) {
  Recordings recordings(/*cache_bytes=*/0);
  std::vector<Index> counts(columns.count, 1);
  ParallelFor(Size(counts), 1, [&](Index begin, Index end) {
    for (Index u = begin; u < end; ++u) {
      const Utterance utterance = columns.Get(u);
      if (NamesItsChannel(utterance)) continue;
      try {
        counts[u] = recordings.Describe(utterance).num_channels;
      } catch (const Error &error) {
        Rethrow(error, "Utterance " + utterance.id + ": " + error.what());
      }
    }
  });
  return counts;
}

UtteranceColumns SeparateChannels(const DataDir &dir, const UtteranceColumns &columns) {
  const std::vector<Index> counts = CountChannels(columns);
  UtteranceColumns separated;
  ColumnIndex ids(&separated.ids);
  for (Index u = 0; u < Size(counts); ++u) {
    for (int channel = 0; channel < counts[u]; ++channel) {
      Utterance utterance = columns.Get(u);
      if (counts[u] > 1) {
        utterance.id += "-" + NumberToText(channel);
        utterance.speaker += "-" + NumberToText(channel);
        SetChannel(channel, &utterance);
      }
      const Index row = separated.count;
      separated.Set(row, utterance);
      if (ids.Add(row) != row)
        JEBENA_ERROR << "--channel=each would give " << dir.path << " two utterances called "
                     << Quoted(utterance.id) << ". Rename the one that is called so now.";
    }
  }
  return separated;
}

void CheckDataDirOptions(const DataDirOptions &options, Transcripts transcripts) {
  options.channel.Check();
  CheckOptionRange("audio-cache-gb", options.audio_cache_gb, 0, 1e6);
  if (!options.channel.IsMix() && options.features == "stored")
    JEBENA_ERROR << "--channel needs audio, so it cannot go with --features=stored.";
  if (options.channel.IsEach() && transcripts == Transcripts::kRequired)
    JEBENA_ERROR << "--channel=each cannot tell which channel a transcript is of. Give each "
                 << "utterance its channel, as the fifth field of segments.";
}

}  // namespace

void DataDirOptions::Register(OptionSet *options) {
  options->RegisterChoice("features", &features, {"auto", "audio", "stored"},
                          "Compute features from audio, or read feats.scp; auto does if it exists");
  channel.Register(options);
  options->Register("audio-cache-gb", &audio_cache_gb,
                    "Disk space in $TMPDIR for decoded recordings, of which segments are read");
}

DataDir DataDir::Read(const std::string &path, Transcripts transcripts,
                      const DataDirOptions &options) {
  CheckDataDirOptions(options, transcripts);
  DataDir dir;
  dir.path = CheckedDataDirPath(path);
  dir.audio_cache_bytes = static_cast<Index>(options.audio_cache_gb * 1e9);
  dir.stored_features =
      options.features == "stored" ||
      (options.features == "auto" && options.channel.IsMix() && Has(dir, "feats.scp"));
  dir.allows_stale_features = options.features == "stored";
  if (Has(dir, "feats.conf")) dir.feature_config = FeatureConfig::Read(dir.path + "/feats.conf");

  UtteranceColumns columns = ReadTables(transcripts, &dir);
  AttachChannels(dir, options.channel, &columns);
  if (options.channel.IsEach()) columns = SeparateChannels(dir, columns);
  dir.utterances = UtteranceList(std::move(columns));
  return dir;
}

}  // namespace jebena
