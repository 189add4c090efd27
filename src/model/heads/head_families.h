#pragma once

#include <memory>
#include <string>
#include <vector>

#include "model/heads/heads.h"

// A head is of one of two kinds, by the output that it gives: token scores for each frame
// (CtcHead), or a predictor's state, which the joiner combines with each frame (TransducerHead).
// Losses, searches and alignment are written for a kind, and serve all its families. A network has
// at most one head of each kind.

namespace jebena {

struct CtcFamily {
  std::string name;  // The value of --ctc-head.
  std::unique_ptr<CtcHead> (*make)(const Scope &network, const NetworkConfig &config,
                                   Index encoder_dim);
  std::string output_layer;  // The name of the layer that has a row for each token.
};

struct TransducerFamily {
  std::string name;  // The value of --transducer-head.
  std::unique_ptr<Predictor> (*make)(const Scope &decoder, const NetworkConfig &config);
  std::string embedding_layer;  // The name of the layer that has a row for each token.
};

// The lists, in head_families.cc. They may be added to before any options are read.
std::vector<CtcFamily> &CtcFamilies();
std::vector<TransducerFamily> &TransducerFamilies();

// Those of the families that config.architecture.heads names.
std::unique_ptr<CtcHead> MakeCtcHead(const Scope &network, const NetworkConfig &config,
                                     Index encoder_dim);
std::unique_ptr<Predictor> MakePredictor(const Scope &decoder, const NetworkConfig &config);

// Whether a parameter of this name must follow a change of the tokens.
bool HasRowForEachToken(const std::string &parameter);
// Whether its first element decides how readily a head gives blank.
bool IsOutputBias(const std::string &parameter);

}  // namespace jebena
