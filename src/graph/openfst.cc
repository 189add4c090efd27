#include "graph/openfst.h"

#include <fst/connect.h>
#include <fst/rmepsilon.h>
#include <fst/vector-fst.h>

#include <streambuf>

#include "base/error.h"

namespace jebena {
namespace {

using LogFst = fst::VectorFst<fst::LogArc>;

template <class Arc>
fst::VectorFst<Arc> ToOpenFst(const Graph &graph) {
  fst::VectorFst<Arc> result;
  result.ReserveStates(graph.NumStates());
  for (Id state = 0; state < graph.NumStates(); ++state) result.AddState();
  for (Id state = 0; state < graph.NumStates(); ++state) {
    result.SetFinal(state, graph.final_costs[state]);
    result.ReserveArcs(state, graph.first_arcs[state + 1] - graph.first_arcs[state]);
    for (const Graph::Arc &arc : graph.Arcs(state))
      result.AddArc(state, Arc(arc.input, arc.output, arc.cost, arc.next));
  }
  if (graph.start != kNoId) result.SetStart(graph.start);
  return result;
}

Graph FromOpenFst(const LogFst &source) {
  JEBENA_CHECK(source.Properties(fst::kError, false) == 0);
  Graph graph;
  graph.start = source.Start();
  for (Id state = 0; state < source.NumStates() && graph.start != kNoId; ++state) {
    graph.final_costs.push_back(source.Final(state).Value());
    for (fst::ArcIterator<LogFst> arcs(source, state); !arcs.Done(); arcs.Next()) {
      const fst::LogArc &arc = arcs.Value();
      graph.arcs.push_back({arc.ilabel, arc.olabel, arc.weight.Value(), arc.nextstate});
    }
    graph.first_arcs.push_back(Size(graph.arcs));
  }
  graph.SortArcs();
  return graph;
}

fst::SymbolTable ToOpenFst(const Symbols &symbols) {
  fst::SymbolTable table(symbols.name);
  for (const auto &[label, symbol] : symbols.by_label) table.AddSymbol(symbol, label);
  return table;
}

class OutputBuffer : public std::streambuf {
 public:
  explicit OutputBuffer(Output *output) : output_(output) { Rewind(); }

 protected:
  int sync() override {
    output_->Write(pbase(), pptr() - pbase());
    Rewind();
    return 0;
  }
  int_type overflow(int_type byte) override {
    sync();
    return byte == traits_type::eof() ? 0 : sputc(traits_type::to_char_type(byte));
  }

 private:
  void Rewind() { setp(bytes_.data(), bytes_.data() + bytes_.size()); }

  Output *output_;
  std::vector<char> bytes_ = std::vector<char>(1 << 16);
};

}  // namespace

void WriteFst(const Graph &graph, const Symbols *input_symbols, const Symbols *output_symbols,
              Output *output) {
  fst::StdVectorFst result = ToOpenFst<fst::StdArc>(graph);
  if (input_symbols != nullptr) {
    const fst::SymbolTable table = ToOpenFst(*input_symbols);
    result.SetInputSymbols(&table);
  }
  if (output_symbols != nullptr) {
    const fst::SymbolTable table = ToOpenFst(*output_symbols);
    result.SetOutputSymbols(&table);
  }
  OutputBuffer buffer(output);
  std::ostream stream(&buffer);
  stream.exceptions(std::ios::badbit);  // Lets the Output's own Error through.
  const bool is_written = result.Write(stream, fst::FstWriteOptions(output->Name()));
  JEBENA_CHECK(is_written && stream.flush());
}

Graph Trimmed(const Graph &graph) {
  LogFst result = ToOpenFst<fst::LogArc>(graph);
  fst::Connect(&result);
  return FromOpenFst(result);
}

std::vector<Id> EpsilonComponents(const Graph &graph) {
  std::vector<Id> components;
  std::uint64_t properties = 0;
  fst::SccVisitor<fst::LogArc> visitor(&components, nullptr, nullptr, &properties);
  fst::DfsVisit(ToOpenFst<fst::LogArc>(graph), &visitor, fst::InputEpsilonArcFilter<fst::LogArc>());
  return components;
}

Graph WithoutEpsilons(const Graph &graph) {
  LogFst result = ToOpenFst<fst::LogArc>(graph);
  fst::RmEpsilon(&result);
  return FromOpenFst(result);
}

}  // namespace jebena
