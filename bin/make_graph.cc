#include "graph/make_graph.h"
#include "base/run_tool.h"
#include "model/model.h"

namespace jebena {
namespace {

constexpr char kUsage[] =
    R"(Builds the graph for asr-decode --graph, from a language model, a list of phrases or a grammar.
Usage: make-graph [options] <model> <graph-dir>
 e.g.: make-graph --lm=lm.arpa.gz exp/final.safetensors exp/graph
       make-graph --phrases=commands.txt parakeet.safetensors commands)";

void Run(CommandLine &command_line) {
  GraphOptions options;
  options.Register(&command_line);
  const auto [model_path, graph_dir] = command_line.Parse<2>();

  const Tokenizer tokenizer = Model::LoadForInference(model_path, {"cpu"}).tokenizer;
  const DecodingGraph graph = MakeGraph(options, tokenizer);
  graph.Write(graph_dir, tokenizer);
  JEBENA_LOG << "Wrote " << graph.Fst().NumStates() << " states and " << Size(graph.Fst().arcs)
             << " arcs.";
}

}  // namespace
}  // namespace jebena

int main(int argc, char *argv[]) {
  return jebena::RunTool(argc, argv, jebena::kUsage, jebena::Run);
}
