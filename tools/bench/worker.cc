#include <chrono>
#include <iostream>
#include <nlohmann/json.hpp>

#include "base/files.h"
#include "base/run_tool.h"
#include "base/strings.h"
#include "device/cpu/panels/panel_product.h"
#include "io/safetensors.h"
#include "model/model.h"
#include "tensor/tape.h"
#include "workload.h"
#include "yardstick.h"

constexpr char kUsage[] =
    R"(Our side of 'make bench', which it answers as tools/bench/harness/sides.py describes. The work is
train, encode or loss, on a random batch that it first writes for the peer; or gemm, oneDNN's product.
Usage: bench-worker [options] <work> [<model> <batch>]
 e.g.: echo run | bench-worker --num-threads=1 gemm)";

namespace jebena {
namespace {

using Json = nlohmann::json;
using Outputs = std::map<std::string, std::vector<float>>;

template <class Function>
double SecondsOf(const Function &function) {
  const auto start = std::chrono::steady_clock::now();
  function();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

// Only the model's matrix products and dense convolutions count; Whiten's products do not.
double GigaflopsOf(const std::function<void()> &run) {
  StartProfile();
  run();
  double gigaflops = 0;
  for (const OpCost &cost : StopProfile())
    if (cost.name != "Whiten") gigaflops += 1e-9 * cost.flops;
  return gigaflops;
}

void Serve(const Network &network, const std::function<void()> &run,
           const std::function<Outputs()> &check) {
  std::cout << Json{{"parameters", network.NumParameters()}} << std::endl;
  for (std::string line; std::getline(std::cin, line);) {
    Json answer = Json::object();
    if (line == "run") {
      answer["seconds"] = SecondsOf(run);
    } else if (line == "warm") {
      answer["gflop"] = GigaflopsOf(run);
    } else if (line.rfind("check ", 0) == 0) {
      for (const auto &[name, values] : check())
        WriteFile(line.substr(line.find(' ') + 1) + "/" + name,
                  {reinterpret_cast<const char *>(values.data()), sizeof(float) * values.size()});
    } else {
      JEBENA_ERROR << "There is no request " << line << ".";
    }
    std::cout << answer << std::endl;
  }
}

// The seconds that it answers with are those of one GFLOP.
void ServeGemm(bool int8) {
  std::cout << Json{{"has bf16", HasBfloat16Instructions()}} << std::endl;
  for (std::string line; std::getline(std::cin, line);) {
    const double rate = int8 ? MeasureLargeInt8GemmRate() : MeasureLargeGemmRate();
    std::cout << Json{{"seconds", 1 / rate}} << std::endl;
  }
}

void AddLosses(const Losses &losses, Outputs *outputs) {
  (*outputs)["simple loss"] = {static_cast<float>(losses.simple)};
  (*outputs)["pruned loss"] = {static_cast<float>(losses.pruned)};
  if (losses.ctc != 0) (*outputs)["CTC loss"] = {static_cast<float>(losses.ctc)};
}

void ServeTraining(const Network &network, const Batch &batch) {
  TrainOptions options;
  options.batch_count_start = 10000;  // Past the warm-up, in which parts of the model are omitted.
  options.objective.loss_warmup_steps = 0;
  if (network.ctc) options.objective.objective += ",ctc";
  const TrainingPreset family = network.config.architecture.Training();
  if (family.uses_adam) options.optimizer.kind = OptimizerKind::kAdam;
  if (family.dropout) options.dropout = NumberToText(*family.dropout);
  const auto optimizer = options.optimizer.MakeOptimizer(network.TrainedParameters());
  Index step = 0;
  const auto run = [&] {
    ComputeGradients(network, batch, options, ++step);
    JEBENA_CHECK(optimizer->Step(1e-4).finite);
  };
  Serve(network, run, [&] {
    const Tensor encoded = network.Encode(batch.features);
    Outputs outputs{{"encoder output", encoded.ToHost()}};
    AddLosses(EvaluationLosses(network, encoded, batch, options.objective, nullptr).Await(),
              &outputs);
    return outputs;
  });
}

void ServeEncoding(const Network &network, const Batch &batch) {
  const auto encode = [&] { return network.Encode(batch.features); };
  Serve(network, encode, [&] { return Outputs{{"encoder output", encode().ToHost()}}; });
}

// The batch's features stand for the encoder's output.
void ServeLoss(const Network &network, const Batch &batch) {
  Device &device = network.GetDevice();
  const Tensor encoded =
      Tensor::Pack(device, batch.features, network.encoder->OutputDim()).WithGradient();
  const auto run = [&] {
    DropGradients(network);
    encoded.Grad().Take();
    Tape tape;
    const PendingLosses losses =
        ComputeObjective(network, encoded, {Labels(device, batch.transcripts)}, {}, {}, 0);
    tape.Backward();
    return losses.Await();
  };
  Serve(network, run, [&] {
    Outputs outputs;
    AddLosses(run(), &outputs);
    outputs["gradient"] = encoded.Grad().Sum().ToHost();
    return outputs;
  });
}

Batch WriteRandomBatch(const Workload &work, Index num_cols, const std::string &path) {
  Batch batch = work.RandomBatch();
  std::vector<float> inputs;
  std::vector<Index> tokens;
  for (Index u = 0; u < work.num_utterances; ++u) {
    Matrix &features = batch.features[u] = Matrix(work.num_frames, num_cols);
    const RandomKey key = RandomKey(2).With(u);
    for (Index i = 0; i < features.NumElements(); ++i) features.Data()[i] = key.Normal(i);
    inputs.insert(inputs.end(), features.Values().begin(), features.Values().end());
    tokens.insert(tokens.end(), batch.transcripts[u].begin(), batch.transcripts[u].end());
  }
  SafetensorsWriter file;
  file.Add("inputs", {work.num_utterances, work.num_frames, num_cols}, inputs.data());
  file.Add("tokens", {work.num_utterances, work.num_tokens}, tokens.data());
  file.Write(path);
  return batch;
}

void RunWorker(CommandLine &command_line) {
  Workload work;
  command_line.Register("num-utterances", &work.num_utterances, "In the batch");
  command_line.Register("num-frames", &work.num_frames, "Of each utterance");
  command_line.Register("num-tokens", &work.num_tokens, "Of each utterance");
  command_line.Register("num-threads", &work.device.num_threads, "CPU threads");
  work.device.RegisterPrecision(&command_line);
  const std::vector<std::string> arguments = command_line.ParseBetween(1, 3);
  const std::string &kind = arguments[0];
  if (kind == "gemm") {
    work.device.OpenForInference();
    return ServeGemm(work.device.precision == "int8");
  }
  if (kind != "train" && kind != "encode" && kind != "loss")
    JEBENA_ERROR << "The work must be train, encode, loss or gemm, but is " << kind << ".";
  command_line.CheckCount(arguments, 3, 3);

  const Model model = kind == "encode" ? Model::LoadForInference(arguments[1], work.device)
                                       : Model::Load(arguments[1], work.device.Open());
  const Network &network = model.network;
  work.vocab_size = network.config.vocab_size;
  const Batch batch = WriteRandomBatch(
      work, kind == "loss" ? network.encoder->OutputDim() : network.config.InputDim(),
      arguments[2]);
  if (kind == "train") ServeTraining(network, batch);
  if (kind == "encode") ServeEncoding(network, batch);
  if (kind == "loss") ServeLoss(network, batch);
}

}  // namespace
}  // namespace jebena

int main(int argc, char *argv[]) { return jebena::RunTool(argc, argv, kUsage, jebena::RunWorker); }
