#include "data/check/check_contents.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <unordered_map>

#include "base/error.h"
#include "base/option_range.h"
#include "base/option_set.h"
#include "base/parallel.h"
#include "base/progress.h"
#include "base/shell_command.h"
#include "base/strings.h"
#include "data/check/blame.h"
#include "data/check/stale_features.h"
#include "data/dir/location.h"
#include "data/dir/speaker_stats.h"
#include "data/feature_source.h"
#include "data/recordings.h"
#include "io/table.h"
#include "text/characters.h"

namespace jebena {
namespace {

using Line = KeyedFile::Line;
template <class Value>
using ById = std::unordered_map<std::string_view, Value>;

// The spoken length of a transcript, in letters. A Chinese, Japanese or Korean character is a
// syllable, and counts as three; a tag such as [noise] counts as one.
Index SpokenLength(std::string_view transcript) {
  Index length = 0;
  for (const std::string &word : SplitWords(transcript)) {
    if (std::string_view("[<{").find(word[0]) != std::string_view::npos) {
      ++length;
      continue;
    }
    constexpr char32_t kFirstCjk = 0x3000;
    for (const std::string &character : SplitIntoCharacters({word}))
      length += FirstCodePoint(character) >= kFirstCjk ? 3 : 1;
  }
  return length;
}

bool IsRefused(std::string_view location) {
  const bool has_range = EndsWith(location, "]");
  return !PipeOptions::Global().allow &&
         EndsWith(Trim(has_range ? location.substr(0, location.rfind('[')) : location), "|");
}

// Unlike Quoted, this never leaves out the end, which may be the harmful part of a command.
std::string InFull(std::string_view text) {
  std::string result;
  for (const char byte : text) {
    const bool is_control = (byte & 0xff) < ' ' || byte == 0x7f;
    result += is_control ? fmt::format("\\x{:02x}", byte) : std::string(1, byte);
  }
  return result;
}

class ContentChecker {
 public:
  ContentChecker(const DataTables &data, const CheckOptions &options, const FindingListener &report)
      : data_(data), options_(options), report_(report) {}

  Measurements Run() {
    ReadFeatureConfig();
    ReportRefusedCommands();
    if (options_.check != "tables") {
      OpenAudio();
      OpenFeatures();
      OpenSpeakerStats();
      ReportStaleFeatures();
    }
    for (const Line &line : data_.Listing()->Lines()) {
      if (const std::optional<double> seconds = MeasureUtterance(line)) {
        measurements_.seconds.push_back(*seconds);
        CheckTranscript(line.Key(), *seconds);
      }
    }
    return std::move(measurements_);
  }

 private:
  void ReadFeatureConfig() {
    const auto text = data_.settings.find("feats.conf");
    if (text == data_.settings.end()) return;
    try {
      const FeatureConfig config = FeatureConfig::Parse(text->second, data_.path + "/feats.conf");
      dim_ = config.Dim();
      frames_per_second_ = config.FramesPerSecond();
    } catch (const Error &error) {
      report_({fault::kUnusableFile, error.what()});
    }
  }

  void ReportRefusedCommands() const {
    std::string first;
    Index count = 0;
    for (const char *name : {"wav.scp", "feats.scp", "cmvn.scp"}) {
      const KeyedFile *table = data_.Find(name);
      if (table == nullptr) continue;
      for (const Line &line : table->Lines()) {
        if (IsRefused(line.Value()) && count++ == 0)
          first = table->Where(line) + ": " + Quoted(line.Key()) +
                  " is a command: " + InFull(line.Value());
      }
    }
    if (count == 0) return;
    report_({options_.check == "tables" ? fault::kUncheckedCommand : fault::kRefusedCommand,
             first + "\nNo command was run, of " + NumberToText(count) +
                 " in all. If you trust them, give --allow-pipes."});
  }

  void ReportStaleFeatures() const {
    if (data_.Find("feats.scp") == nullptr || data_.Find("wav.scp") == nullptr) return;
    std::vector<StaleFeatures> all_stale;
    try {
      all_stale = FindStaleFeatures(data_.path);
    } catch (const Error &error) {
      report_({fault::kUnusableFile, error.what()});
    }
    for (const StaleFeatures &stale : all_stale)
      report_({stale.is_certain ? fault::kStaleFeatures : fault::kSuspectFeatures,
               data_.path + "/feats.scp: " + stale.reason});
  }

  // Calls open(location) for a script's lines in parallel, and then in their order either
  // use(line, start of a message, result) or the listener. Throws at a fault of the machine.
  template <class Result, class Open, class Use>
  void OpenEach(const char *name, const Fault &fault, const Open &open, const Use &use) const {
    const KeyedFile *table = data_.Find(name);
    if (table == nullptr) return;
    const Index count = Size(table->Lines());
    std::vector<std::optional<Result>> results(count);
    std::vector<std::string> errors(count);
    Progress progress("Checking " + table->Path(), count);
    ParallelFor(count, 1, [&](Index begin, Index end) {
      for (Index i = begin; i < end; ++i, progress.Advance()) {
        const Line &line = table->Lines()[i];
        if (line.Value().empty() || IsRefused(line.Value())) continue;
        const UtteranceScope scope(line.Key());
        try {
          results[i] = open(std::string(line.Value()));
        } catch (const Error &error) {
          errors[i] = error.what();
          ThrowIfMachineIsAtFault(table->Where(line) + ": " + Quoted(line.Key()) + ": ", error,
                                  line.Value(), !options_.missing_folders_are_gone);
        }
      }
    });
    ThrowIfAProgramAlwaysFails(*table, errors);
    const std::vector<std::string> doubts =
        DoubtsOfFailures(*table, errors, !options_.missing_folders_are_gone);
    const Fault doubtful{fault.name, /*is_error=*/true, Remedy::kByHand};
    for (Index i = 0; i < count; ++i) {
      const Line &line = table->Lines()[i];
      const std::string where = table->Where(line) + ": " + Quoted(line.Key()) + ": ";
      if (const std::optional<Result> &result = results[i]) use(line, where, *result);
      if (errors[i].empty()) continue;
      report_({doubts[i].empty() ? fault : doubtful, where + errors[i] + doubts[i],
               TableKind::Named(name).subject, line.Key()});
    }
  }

  RecordingInfo Inspect(const std::string &location) const {
    const AudioFile file = OpenRecording(location);
    RecordingInfo info = RecordingInfo::Of(file);
    if (options_.check != "contents") return info;
    info.num_samples = 0;
    file.ReadBlocks([&](const Wave &block) { info.num_samples += block.NumSamples(); });
    // An MP3's header may give only an estimate.
    info.is_cut_off |= info.num_samples + info.sample_rate / 4 < file.NumSamples();
    return info;
  }

  void OpenAudio() {
    std::map<int, std::string_view> examples;
    OpenEach<RecordingInfo>(
        "wav.scp", fault::kUnreadableAudio,
        [this](const std::string &location) { return Inspect(location); },
        [&](const Line &line, const std::string &where, const RecordingInfo &info) {
          audio_[line.Key()] = info;
          ++measurements_.recordings_by_rate[info.sample_rate];
          examples.emplace(info.sample_rate, line.Key());
          if (info.is_cut_off)
            report_({fault::kCutOff,
                     where + fmt::format("The audio is cut off after {:.2f} s.", info.Seconds())});
        });
    if (Size(examples) < 2) return;
    std::vector<std::string> rates;
    rates.reserve(examples.size());
    for (const auto &[rate, id] : examples)
      rates.push_back(NumberToText(rate) + " Hz (such as " + Quoted(id) + ")");
    report_({fault::kMixedRates,
             data_.path + "/wav.scp has audio at " + Join(rates, ", ") +
                 ". It will be resampled, but lower rates lack the high frequencies."});
  }

  MatrixShape InspectFeatures(const std::string &location) const {
    if (options_.check != "contents") return ReadMatrixShape(location);
    const auto features = ReadObject<Matrix>(location);
    CheckFinite(features, location);
    return {features.NumRows(), features.NumCols()};
  }

  void OpenFeatures() {
    const char *origin = dim_ > 0 ? "feats.conf gives " : "the first have ";
    OpenEach<MatrixShape>(
        "feats.scp", fault::kUnreadableFeatures,
        [this](const std::string &location) { return InspectFeatures(location); },
        [&](const Line &line, const std::string &where, const MatrixShape &shape) {
          num_frames_[line.Key()] = shape.num_rows;
          if (shape.num_rows == 0) return;
          if (dim_ == 0) dim_ = shape.num_cols;
          if (shape.num_cols != dim_)
            report_({fault::kMismatchedFeatures,
                     where + "The features have " + NumberToText(shape.num_cols) +
                         " columns, but " + origin + NumberToText(dim_) + "."});
        });
  }

  void OpenSpeakerStats() const {
    if (num_frames_.empty() || dim_ == 0) return;
    OpenEach<std::vector<float>>(
        "cmvn.scp", fault::kMismatchedFeatures,
        [this](const std::string &location) { return ReadStoredMean(location, dim_); },
        [](const auto &.../*mean*/) {});
  }

  // `line` is of the listing. The audio's own length counts for more than the tables' figures.
  std::optional<double> MeasureUtterance(const Line &line) const {
    const std::string_view id = line.Key(), recording = data_.IdOf(Subject::kRecording, id);
    const std::optional<Segment> segment = data_.SegmentOf(id);
    if (!segment) return std::nullopt;
    const auto audio = audio_.find(recording);
    if (audio == audio_.end()) {
      const auto frames = num_frames_.find(id);
      const std::optional<double> seconds = data_.SecondsOf(id);
      if (seconds || frames == num_frames_.end()) return seconds;
      return static_cast<double>(frames->second) / frames_per_second_;
    }
    const RecordingInfo &info = audio->second;
    try {
      segment->CheckFits(info.Seconds(), Quoted(recording));
      if (segment->channel >= info.num_channels)
        JEBENA_ERROR << "Its channel is " << segment->channel << ", but " << Quoted(recording)
                     << " has " << info.num_channels << ", counted from 0.";
    } catch (const Error &error) {
      report_({fault::kOutsideAudio,
               data_.Listing()->Where(line) + ": " + Quoted(id) + ": " + error.what(),
               Subject::kUtterance, id});
      return std::nullopt;
    }
    const auto [begin, end] = info.SampleRange(*segment, "");
    const double seconds = static_cast<double>(end - begin) / info.sample_rate;
    CheckStatedDuration(id, seconds);
    return seconds;
  }

  void CheckStatedDuration(std::string_view id, double seconds) const {
    const std::optional<double> stated =
        ParseNumber<double>(data_.ValueOf("utt2dur", id).value_or(""));
    if (!stated || std::abs(*stated - seconds) <= Segment::kMaxOvershootSeconds) return;
    const KeyedFile &table = *data_.Find("utt2dur");
    report_({fault::kStaleDuration,
             table.Where(*table.Find(id)) + ": " + Quoted(id) +
                 fmt::format(" lasts {:.2f} s, not {:.2f} s.", seconds, *stated)});
  }

  void CheckTranscript(std::string_view id, double seconds) const {
    constexpr double kAllowance = 5;  // A single word may be very quick.
    const std::string_view transcript = data_.ValueOf("text", id).value_or("");
    const double most = options_.max_chars_per_second * seconds + kAllowance;
    // No transcript has more letters than bytes, and few come near the limit.
    if (options_.max_chars_per_second == 0 || static_cast<double>(transcript.size()) <= most)
      return;
    const Index length = SpokenLength(transcript);
    if (static_cast<double>(length) <= most) return;
    const KeyedFile &text = *data_.Find("text");
    report_({fault::kLongTranscript,
             text.Where(*text.Find(id)) + ": " + Quoted(id) + " has " + NumberToText(length) +
                 fmt::format(" characters for {:.2f} s of audio, beyond --max-chars-per-second.",
                             seconds),
             Subject::kUtterance, id});
  }

  const DataTables &data_;
  const CheckOptions &options_;
  const FindingListener &report_;
  Index dim_ = 0;  // 0 until known.
  double frames_per_second_ = 100;
  ById<RecordingInfo> audio_;
  ById<Index> num_frames_;
  Measurements measurements_;
};

}  // namespace

void CheckOptions::Register(OptionSet *options) {
  options->RegisterChoice(
      "check", &check, {"tables", "headers", "contents"},
      "Read the tables alone, the headers of audio and features, or all of them");
  options->Register("max-chars-per-second", &max_chars_per_second,
                    "A transcript with more is too long for its audio; 0 for no limit");
  options->Register("missing-folders-are-gone", &missing_folders_are_gone,
                    "Take a missing or empty folder for deleted, and not for an unmounted disk");
}

Measurements CheckContents(const DataTables &data, const CheckOptions &options,
                           const FindingListener &report) {
  CheckOptionRange("max-chars-per-second", options.max_chars_per_second, 0, 1e6);
  if (data.Listing() == nullptr) return {};
  return ContentChecker(data, options, report).Run();
}

}  // namespace jebena
