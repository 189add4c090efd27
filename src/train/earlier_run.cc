#include "train/earlier_run.h"

#include "base/option_set.h"
#include "base/strings.h"
#include "train/checkpoint_files.h"

namespace jebena {

EarlierRun EarlierRun::In(const std::string &directory) {
  for (const std::string &path : CheckpointPaths(directory)) {
    try {
      const SafetensorsReader file(path);
      return {PrecisionOfCheckpoint(file), file.Metadata("identity")};
    } catch (const MachineError &) {
      throw;
    } catch (const Error &) {
      continue;  // LoadLatestCheckpoint reports it.
    }
  }
  return {};
}

std::string EarlierRun::ModelSize() const {
  const std::string size = ValuesByName(identity)["--size"];
  return size.empty() || size == "auto" ? "" : GivenOptions("--size=" + size).Values().size;
}

TrainOptions EarlierRun::WithItsDefaults(TrainOptions options, const GivenOptions &given) const {
  const auto stated = ValuesByName(identity);
  std::string lines;
  bool is_older = stated.count(TrainOptions::kEarlierDefaults) > 0;
  for (const auto &[name, plain_default] : ValuesByName(TrainOptions().DefiningText())) {
    if (!StartsWith(name, "--")) continue;
    const auto found = stated.find(name);
    is_older |= found == stated.end();
    if (!given.Has(name.substr(2)))
      lines += name + "=" + (found != stated.end() ? found->second : plain_default) + "\n";
  }
  if (identity.empty() || !is_older) return options;
  OptionSet registered;
  options.Register(&registered);
  registered.ReadConfigText(lines, "the checkpoint");
  options.has_earlier_defaults = true;  // For the next resumption.
  options.Check();
  return options;
}

}  // namespace jebena
