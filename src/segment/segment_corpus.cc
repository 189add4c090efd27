#include "segment/segment_corpus.h"

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>
#include <optional>
#include <utility>

#include "base/command_line.h"
#include "base/counted.h"
#include "base/directory_lock.h"
#include "base/duration_text.h"
#include "base/progress.h"
#include "base/random.h"
#include "base/strings.h"
#include "data/dir/location.h"
#include "data/import/audio_paths.h"
#include "data/import/speakers.h"
#include "recognizer/align/streamed_audio.h"
#include "segment/journal.h"
#include "segment/segment_tables.h"

namespace jebena {
namespace {

// A file counts as the same while its size and time are.
RandomKey WithFile(RandomKey key, const std::string &path) {
  std::error_code absent;
  return key.With(std::filesystem::file_size(path, absent))
      .With(std::filesystem::last_write_time(path, absent).time_since_epoch().count());
}

RandomKey KeyOfRecognition(const std::string &model_path, const SegmentOptions &options) {
  SearchOptions search = options.search;
  OptionSet settings;
  search.Register(&settings);
  RandomKey key = RandomKey().With(Version()).With(settings.ToConfigText());
  for (const std::string &path :
       {model_path, options.lexicon, search.lm, search.graph + "/LG.fst", search.rescore_lm,
        search.hotwords, options.engine.model.feature_config})
    key = WithFile(key, path);
  return key.With(options.engine.model.device.precision);
}

Journal::Key KeyOfRecording(RandomKey key, const SourceRecording &recording) {
  const Utterance &audio = recording.audio;
  key =
      key.With(audio.location).With(audio.segment.value_or(Segment()).ToText()).With(audio.channel);
  for (const std::string &path : FilesAt(audio.location)) key = WithFile(key, path);
  for (const SourceRecording::Part &part : recording.parts)
    key = key.With(part.text).With(part.speaker);
  return key.Bits(0);
}

struct KeyedRecording {
  Journal::Key key;
  const SourceRecording *recording;
};

// Takes these recordings through the model and into the journal. The first may be under way there.
void LabelRecordings(const std::vector<KeyedRecording> &todo, const Engine &engine,
                     const SegmentOptions &options, Journal *journal) {
  const LoadedModel &model = engine.Loaded();
  const FeatureConfig &config = model.FeatureSettings();
  const FirstPass first_pass(engine, options.search);
  std::optional<Aligner> aligner;
  if (std::any_of(todo.begin(), todo.end(),
                  [](const auto &one) { return one.recording->HasText(); }))
    aligner.emplace(model.GetModel(), options.search.head, options.lexicon);
  std::optional<Labeller> labeller;
  const auto labeller_of = [&](Index i) -> Labeller & {
    return labeller ? *labeller
                    : labeller.emplace(*todo[i].recording, engine, aligner ? &*aligner : nullptr);
  };

  const double rate = model.GetPauseFinder().FramesPerSecond();
  Index first_frame = 0;
  if (journal->UnderWay() == todo.front().key) {
    journal->ReplayPieces([&](const HeardPiece &piece) {
      labeller_of(0).Add(piece);
      first_frame = piece.frames.begin + 1;
    });
    JEBENA_LOG << "Resuming " << todo.front().recording->audio.id << " after "
               << DurationText(static_cast<double>(first_frame) / rate) << ".";
  }

  Recordings recordings(static_cast<Index>(DataDirOptions().audio_cache_gb * 1e9));
  const Inputs inputs{
      Size(todo), [&](Index i) { return todo[i].recording->audio.id; },
      [&](Index i) { return StreamUtterance(todo[i].recording->audio, &recordings, config); },
      [](Index /*input*/) { return std::vector<float>(); }};
  Progress progress("Seconds of speech recognised");
  const auto heard = [&](Index i, HeardPiece piece) {
    if (!todo[i].recording->HasText()) piece.encoded = {};
    journal->AddPiece(todo[i].key, piece);
    labeller_of(i).Add(piece);
    progress.Advance(std::llround(static_cast<double>(piece.frames.Length()) / rate));
  };
  const auto ended = [&](Index i, const std::string &fault) {
    if (fault.empty())
      journal->AddFinished(todo[i].key, labeller_of(i).Finish());
    else if (options.import.skip_bad_rows)
      JEBENA_WARN << fault;
    else
      JEBENA_ERROR << fault << " --skip-bad-rows leaves such recordings out.";
    labeller.reset();
  };
  first_pass.Run(inputs, {heard, ended}, first_frame);
}

void WarnIfTextIsForeign(const SourceRecording &recording, const Labelling &labelling) {
  constexpr double kLeastAgreement = 0.3;
  if (recording.HasText() && labelling.agreement < kLeastAgreement)
    JEBENA_WARN << "The transcript of " << recording.audio.id
                << " does not belong to its audio, or the model cannot follow it: "
                << fmt::format("{:.0f}% of the words agree.", 100 * labelling.agreement);
}

}  // namespace

void SegmentOptions::Register(OptionSet *options) {
  cutting.Register(options);
  import.RegisterForReading(options);
  channel.Register(options);
  options->Register("lexicon", &lexicon,
                    "A pronunciation dictionary, to compare transcripts with a model of phones");
  search.Register(options);
  engine.Register(options);
}

void SegmentCorpus(const std::string &model_path, const std::string &source,
                   const std::string &directory, const SegmentOptions &options, Output *report) {
  options.cutting.Check();
  options.channel.Check();
  options.import.normalizer.Check();
  if (!options.import.speaker_pattern.empty()) CheckSpeakerPattern(options.import.speaker_pattern);
  const DataTables tables = ReadLooseSource(source, directory, options.import);
  const std::vector<SourceRecording> recordings = ListRecordings(tables, options.channel);
  const Engine engine(model_path, options.engine);
  const DirectoryLock lock(directory);
  Journal journal(directory + "/.progress");

  const RandomKey recognition = KeyOfRecognition(model_path, options);
  std::vector<KeyedRecording> all, todo;
  Index num_with_text = 0;
  for (const SourceRecording &recording : recordings) {
    const KeyedRecording &one =
        all.emplace_back(KeyedRecording{KeyOfRecording(recognition, recording), &recording});
    num_with_text += recording.HasText() ? 1 : 0;
    if (!journal.IsFinished(one.key))
      todo.insert(journal.UnderWay() == one.key ? todo.begin() : todo.end(), one);
  }
  JEBENA_LOG << "Cutting " << Counted(num_with_text, "recording") << " with a transcript and "
             << Size(all) - num_with_text << " without."
             << (todo.size() < all.size()
                     ? fmt::format(" An earlier run has done {}.", all.size() - todo.size())
                     : "");
  if (!todo.empty()) LabelRecordings(todo, engine, options, &journal);

  SegmentTables segments(tables, options.import,
                         ToId(std::filesystem::path(model_path).filename().string()));
  for (const auto &[key, recording] : all) {
    if (!journal.IsFinished(key)) continue;
    const Labelling labelling = journal.Finished(key);
    WarnIfTextIsForeign(*recording, labelling);
    segments.Add(*recording, labelling, CutAtPauses(labelling, options.cutting));
  }
  segments.Write(directory);
  if (segments.IsEmpty())
    JEBENA_ERROR << "Nothing of " << source << " can be kept.\n" << Trim(segments.Report());
  report->Write(segments.Report());
}

}  // namespace jebena
