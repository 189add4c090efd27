#pragma once

#include <map>
#include <string>
#include <vector>

#include "report/error_analysis.h"
#include "report/experiment.h"

namespace jebena {

// One set as one system decoded it. A system is an experiment, or a subfolder of one such as lm.
struct SystemScore {
  Index experiment = 0;  // Its place among those given.
  std::string subfolder;
  std::string name;  // Such as "zipformer" or "zipformer/lm".
  ErrorAnalysis errors;
  std::map<std::string, ErrorCounts> speakers;  // Empty if the set has no utt2spk.
};

// Within its experiment, as in "test" or "lm/test".
std::string DecodeName(const std::string &subfolder, const std::string &set);

struct Scores {
  // By the name of the set, and then in the order of the experiments.
  std::map<std::string, std::vector<SystemScore>> sets;
  std::vector<std::string> notes;  // On what was not scored, as plain text.
  bool has_several_experiments = false;

  bool HasSeveralSystems() const;
};

// Warns of whatever it leaves out.
Scores ScoreExperiments(const std::vector<Experiment> &experiments, const AnalysisOptions &options);

}  // namespace jebena
