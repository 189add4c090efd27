#include "train/teacher/training_data.h"

#include <fmt/format.h>

#include <optional>
#include <utility>

#include "base/files.h"
#include "data/dir/data_tables.h"
#include "data/settings/choose_normalization.h"
#include "data/settings/choose_tokens.h"
#include "train/checkpoint_files.h"
#include "train/presets.h"
#include "train/teacher/taught_set.h"

namespace jebena {
namespace {

// Those that came with the directory, as from asr-segment.
Index CountEarlierLabels(const DataDir &dir) {
  const std::string path = dir.path + "/utt2labeller";
  if (!FileExists(path)) return 0;
  const KeyedFile labellers = KeyedFile::Read(path);
  Index count = 0;
  for (Index u = 0; u < Size(dir.utterances); ++u)
    count += labellers.Find(dir.utterances.Id(u)) != nullptr ? 1 : 0;
  return count;
}

// The arguments count the labels of this run's teacher. Returns whether training has any at all.
bool NoteModelLabels(Index in_train, Index in_dev, TrainingData *data) {
  const auto note = [&](const char *set, const DataDir &dir, Index num_new) {
    const Index total = Size(dir.utterances);
    const Index count = std::min(num_new + CountEarlierLabels(dir), total);
    if (count == 0) return false;
    data->summary += fmt::format("model-labelled {} utterances: {} of {}\n", set, count, total);
    JEBENA_LOG << "Model-labelled utterances in " << dir.path << ": " << count << " of " << total
               << ".";
    return true;
  };
  const bool trains_on_labels = note("training", data->train, in_train);
  if (note("dev", data->dev, in_dev))
    JEBENA_WARN << "The dev WER is against model-labelled text, so it is no true error rate.";
  return trains_on_labels;
}

// None if it is still to be learnt.
std::optional<Tokenizer> GivenTokenizer(const std::string &lang, const Teacher &teacher,
                                        const TrainOptions &asked, const StartingPoint &start) {
  if (!FileExists(lang)) return std::nullopt;
  if (!AreOneFile(lang, asked.teacher.model)) return start.ReadTokenizer(lang);
  return TokenizerToKeep(teacher.GetModel(), lang);
}

Tokenizer LearnTokenizer(const TaughtSet &train, const TextNormalizer &style,
                         const TrainPaths &paths, ProcessGroup *group) {
  group->Barrier();  // Every rank has seen that the folder is not there.
  if (group->IsRoot()) {
    std::vector<std::string> texts = train.Transcripts();
    for (const std::string &label : train.Labels()) texts.push_back(style(label));
    if (texts.empty())
      JEBENA_ERROR << "The teacher is sure of no words in " << paths.train
                   << ". Does it know this language?";
    const Tokenizer learnt =
        TrainTokenizer(texts, ChooseTokens(TextStatistics::Of(texts)), paths.train);
    learnt.WriteLangDir(paths.lang);
    JEBENA_LOG << "Learnt " << learnt.VocabSize() << " tokens, and wrote them to " << paths.lang
               << ".";
  }
  group->Barrier();
  return Tokenizer::FromLangDir(paths.lang);
}

// Phones say nothing of how words are written, so with no examples the lexicon decides the case.
TextNormalizer StyleForLexicon(const std::vector<std::string> &labels,
                               const std::vector<std::string> &examples, const Lexicon &lexicon) {
  TextNormalizer usual = StyleOfLabels(labels, examples, {});
  if (!examples.empty()) return usual;
  TextNormalizer upper = usual;
  upper.letter_case = "upper";
  Index gain = 0;
  for (const std::string &label : labels)
    gain += CountAbsent(usual(label), lexicon) - CountAbsent(upper(label), lexicon);
  return gain > 0 ? upper : usual;
}

// The teacher may work for hours, so a mistake must show first.
void CheckOptionsForTeacher(const TrainPaths &paths, const GivenOptions &given) {
  const TrainOptions &asked = given.Values();
  if (IsOutputOfRun(asked.teacher.model, paths.experiment))
    JEBENA_ERROR << "--teacher=" << asked.teacher.model << " is a file that training in "
                 << paths.experiment << " would replace or remove. Train in another directory.";
  if (asked.data.channel.IsEach())
    JEBENA_ERROR << "--channel=each cannot be trained on. Give each utterance its channel, as the "
                 << "fifth field of segments.";
  asked.teacher.Check();
  constexpr double kAnySeconds = 3600;
  if (asked.init.empty()) OptionsForCorpus(kAnySeconds, given);
}

TrainingData ReadWithTeacher(const TrainPaths &paths, const GivenOptions &given,
                             const StartingPoint &start, const DeviceOptions &device,
                             ProcessGroup *group) {
  CheckOptionsForTeacher(paths, given);
  const TrainOptions &asked = given.Values();
  const TeacherOptions &options = asked.teacher;
  TaughtSet train(paths.train, TaughtSet::Role::kTrain, asked);
  TaughtSet dev(paths.dev, TaughtSet::Role::kDev, asked);
  const Teacher teacher(options.model, device);
  std::optional<Tokenizer> tokenizer = GivenTokenizer(paths.lang, teacher, asked, start);
  std::optional<Lexicon> lexicon;
  if (!asked.lexicon.empty()) {
    if (!tokenizer)
      JEBENA_ERROR << paths.lang << " does not exist. With --lexicon it must hold the phones, as "
                   << "make_lang.sh --lexicon writes them.";
    lexicon = Lexicon::Read(asked.lexicon, *tokenizer);
  }
  TeacherCache cache(options.cache.empty() ? paths.experiment + "/teacher" : options.cache,
                     options.model);
  dev.Consult(teacher, &cache, group);
  train.Consult(teacher, &cache, group);

  std::vector<std::string> examples = train.Transcripts(), labels = train.Labels();
  if (examples.empty()) examples = dev.Transcripts();
  if (labels.empty()) labels = dev.Labels();
  if (!tokenizer)
    tokenizer = LearnTokenizer(train, StyleOfLabels(labels, examples, {}), paths, group);
  const TextNormalizer style = lexicon ? StyleForLexicon(labels, examples, *lexicon)
                                       : StyleOfLabels(labels, examples, tokenizer);
  TaughtSet::Labelled for_train = train.Label(style, *tokenizer, lexicon),
                      for_dev = dev.Label(style, *tokenizer, lexicon);
  for (const auto &[name, set] : {std::pair{"train", &for_train}, {"dev", &for_dev}}) {
    // A run that has begun keeps its record: with other labels, it is refused later.
    if (!group->IsRoot() || set->num_labels == 0 || HasCheckpoint(paths.experiment)) continue;
    MakeDirectories(paths.experiment);
    WriteFile(paths.experiment + "/model-labelled-" + name + ".txt", set->labels);
  }

  TrainingData data{*tokenizer, std::move(for_train.dir), std::move(for_dev.dir)};
  const bool trains_on_labels = NoteModelLabels(for_train.num_labels, for_dev.num_labels, &data);
  if (options.weight > 0) {
    data.targets =
        std::make_shared<EncoderTargets>(std::move(for_train.encoded), cache.ModelHash());
  } else if (!trains_on_labels) {
    JEBENA_LOG << "The teacher adds nothing to training, since it has labelled none of "
               << paths.train << " and --teacher-weight is 0.";
  }
  return data;
}

}  // namespace

TrainingData TrainingData::Read(const TrainPaths &paths, const GivenOptions &given,
                                const StartingPoint &start, const DeviceOptions &device,
                                ProcessGroup *group) {
  const TrainOptions &asked = given.Values();
  if (!asked.teacher.model.empty()) return ReadWithTeacher(paths, given, start, device, group);
  for (const char *name : {"teacher-cache", "teacher-min-score", "teacher-weight"}) {
    if (given.Has(name)) JEBENA_ERROR << "--" << name << " needs --teacher=MODEL.";
  }
  TrainingData data{start.ReadTokenizer(paths.lang),
                    DataDir::Read(paths.train, Transcripts::kRequired, asked.data),
                    DataDir::Read(paths.dev, Transcripts::kRequired, asked.data)};
  NoteModelLabels(0, 0, &data);
  return data;
}

}  // namespace jebena
