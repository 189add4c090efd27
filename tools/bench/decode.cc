#include <optional>

#include "base/run_tool.h"
#include "model/model.h"
#include "model/quantization.h"
#include "search/search.h"
#include "workload.h"

constexpr char kUsage[] =
    R"(Times the encoder and a search on one batch of random features. Blank is favoured, so that the
untrained model does not emit a token on every frame.
Usage: bench-decode [options]
 e.g.: bench-decode --size=medium --method=beam)";

namespace jebena {
namespace {

void RunBenchmark(CommandLine &command_line) {
  Workload work;
  SearchOptions search;
  search.Register(&command_line);
  bool encoder_only = false;
  command_line.Register("encoder-only", &encoder_only, "Leave the search out");
  std::string path;
  command_line.Register("model", &path, "A model to time, in place of a fresh one of --size");
  work.Parse(command_line);
  std::optional<Network> fresh;
  std::optional<Model> model;
  if (path.empty()) {
    fresh.emplace(
        work.device.OpenForInference(), work.Config(),
        AsConstants(FreshNetworkParameters(1, /*blank_bias=*/1), work.device.precision == "int8"));
  } else {
    model = Model::LoadForInference(path, work.device);
    work.encoder = model->network.config.architecture.encoder;
    work.size = path;
  }
  const Network &network = model ? model->network : fresh.value();
  Device &device = network.GetDevice();
  const Batch batch = work.RandomBatch(network.config.InputDim());
  const Timing timing = Time(device, work.num_steps, [&](int /*run*/) {
    const Tensor encoded = network.Encode(batch.features);
    if (!encoder_only) Search(network, encoded, search);
  });
  PrintTiming(timing, work, network);
}

}  // namespace
}  // namespace jebena

int main(int argc, char *argv[]) {
  return jebena::RunTool(argc, argv, kUsage, jebena::RunBenchmark);
}
