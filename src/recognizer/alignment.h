#pragma once

#include <string>

#include "recognizer/engine/engine.h"
#include "search/search_options.h"

namespace jebena {

struct AlignmentOptions {
  std::string lexicon;
  Head head = Head::kAuto;
  EngineOptions engine;
  DataDirOptions data;

  void Register(OptionSet *options);
};

// Writes a line of "RECORDING CHANNEL START DURATION WORD" for each word of a data directory's
// text. An utterance that is too short for its words is left out, with a warning.
void AlignToCtm(const std::string &model_path, const std::string &data_path,
                const std::string &ctm_name, const AlignmentOptions &options);

// Times the words of a text in the one input. Throws if that is too short for them, or so long that
// attention over all of it might exhaust the machine.
Passage AlignText(const Engine &engine, const Inputs &input, const std::string &text, Head head,
                  const std::string &lexicon);

}  // namespace jebena
