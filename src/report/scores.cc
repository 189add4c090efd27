#include "report/scores.h"

#include <set>

#include "base/counted.h"
#include "base/error.h"
#include "base/files.h"

namespace jebena {
namespace {

// Returns what is amiss, if anything. The set's own rate stands without its speakers.
std::string AddSpeakers(const std::string &utt2spk, SystemScore *system) {
  Index num_unlisted = system->errors.total.sentences;
  try {
    for (const TextLine &line : ReadTextLines(utt2spk)) {
      const auto found = system->errors.utterances.find(line.key);
      if (found == system->errors.utterances.end() || line.value.empty()) continue;
      system->speakers[line.value] += found->second.counts;
      --num_unlisted;
    }
  } catch (const Error &error) {
    return std::string("has no rates by speaker. ") + error.what();
  }
  if (num_unlisted == 0) return "";
  return "has " + Counted(num_unlisted, "utterance") + " with no speaker in " + utt2spk +
         ", which the rates by speaker leave out.";
}

// `name` is how messages call the decode.
void AddScore(const DecodeFiles &decode, const std::string &name, SystemScore system,
              const AnalysisOptions &options, Scores *scores) {
  const auto warn = [&](const std::string &predicate) {
    JEBENA_WARN << scores->notes.emplace_back(name + " " + predicate);
  };
  if (!FileExists(decode.references))
    return warn("is not scored, since neither " + name + ".ref nor " + decode.references +
                " exists. --data names the folder of data directories.");
  const std::vector<TextLine> references = ReadTextLines(decode.references);
  system.errors = AnalyseErrors(references, ReadTextLines(decode.hypotheses), options);
  const ErrorAnalysis &errors = system.errors;
  if (errors.total.sentences == 0)
    return warn("is not scored, since it has none of the utterances of " + decode.references + ".");
  if (errors.num_without_hypothesis > 0)
    warn("leaves out " + Counted(errors.num_without_hypothesis, "utterance") +
         " with no hypothesis.");
  if (errors.num_without_reference > 0)
    warn("leaves out " + Counted(errors.num_without_reference, "utterance") +
         " with no reference.");

  if (FileExists(decode.labellers) && !ReadTextLines(decode.labellers).empty())
    scores->notes.push_back(name + " is scored against model-labelled text.");

  if (FileExists(decode.speakers)) {
    const std::string fault = AddSpeakers(decode.speakers, &system);
    if (!fault.empty()) warn(fault);
  }
  scores->sets[decode.set].push_back(std::move(system));
}

}  // namespace

std::string DecodeName(const std::string &subfolder, const std::string &set) {
  return subfolder.empty() ? set : subfolder + "/" + set;
}

bool Scores::HasSeveralSystems() const {
  std::set<std::string> names;
  for (const auto &[set, systems] : sets) {
    for (const SystemScore &system : systems) names.insert(system.name);
  }
  return names.size() > 1;
}

Scores ScoreExperiments(const std::vector<Experiment> &experiments,
                        const AnalysisOptions &options) {
  Scores scores;
  scores.has_several_experiments = Size(experiments) > 1;
  for (Index i = 0; i < Size(experiments); ++i) {
    const Experiment &experiment = experiments[i];
    if (experiment.decodes.empty())
      scores.notes.push_back("No set has been decoded in " + experiment.name +
                             ": it has no .hyp file.");
    for (const DecodeFiles &decode : experiment.decodes) {
      SystemScore system;
      system.experiment = i;
      system.subfolder = decode.subfolder;
      system.name = experiment.name + (decode.subfolder.empty() ? "" : "/" + decode.subfolder);
      const std::string prefix = scores.has_several_experiments ? experiment.name + "/" : "";
      AddScore(decode, prefix + DecodeName(decode.subfolder, decode.set), std::move(system),
               options, &scores);
    }
  }
  return scores;
}

}  // namespace jebena
