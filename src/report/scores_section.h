#pragma once

#include <string>

#include "report/scores.h"

namespace jebena {

// A table of the error rates, with the notes below it.
std::string ScoresSection(const Scores &scores);

// Each system against a baseline, on every set that several have decoded. The baseline is the first
// system with the same subfolder, or else the first of all.
std::string PairedTestsSection(const Scores &scores);

// For each set, the error rates of the `num_speakers` speakers who fare worst.
std::string SpeakersSection(const Scores &scores, Index num_speakers);

}  // namespace jebena
