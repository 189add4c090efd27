#include "train/init/freeze.h"

#include <fnmatch.h>

#include <algorithm>
#include <vector>

#include "base/strings.h"

namespace jebena {
namespace {

bool Covers(const std::string &part, const std::string &name) {
  const std::string pattern(Trim(part));
  return fnmatch(pattern.c_str(), name.c_str(), 0) == 0 ||
         fnmatch((pattern + ".*").c_str(), name.c_str(), 0) == 0;
}

// The names' first words, and the encoder's members up to their number.
std::vector<std::string> MainParts(const std::vector<NamedTensor> &parameters) {
  std::vector<std::string> parts;
  const auto add = [&](const std::string &part) {
    if (std::count(parts.begin(), parts.end(), part) == 0) parts.push_back(part);
  };
  for (const NamedTensor &parameter : parameters) {
    const std::vector<std::string> words = Split(parameter.name, '.');
    add(words[0]);
    if (words[0] == "encoder" && Size(words) > 3 && ParseNumber<int>(words[2]))
      add(Join({words.begin(), words.begin() + 3}, "."));
  }
  return parts;
}

}  // namespace

bool IsFrozen(const std::string &freeze, const std::string &parameter_name) {
  const std::vector<std::string> parts = Split(freeze, ',');
  return std::any_of(parts.begin(), parts.end(),
                     [&](const std::string &part) { return Covers(part, parameter_name); });
}

void FreezeParameters(const std::string &freeze, const Network &network) {
  const std::vector<NamedTensor> &parameters = network.store.parameters;
  for (const std::string &part : Split(freeze, ',')) {
    if (std::none_of(parameters.begin(), parameters.end(),
                     [&](const NamedTensor &parameter) { return Covers(part, parameter.name); }))
      JEBENA_ERROR << "--freeze names " << Quoted(part)
                   << ", but the network has no such part. It has "
                   << Join(MainParts(parameters), ", ") << ".";
  }
  for (const NamedTensor &parameter : parameters) {
    if (IsFrozen(freeze, parameter.name)) parameter.tensor.Freeze();
  }
  if (network.TrainedParameters().empty())
    JEBENA_ERROR << "--freeze=" << freeze << " leaves nothing to train.";
}

}  // namespace jebena
