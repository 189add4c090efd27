#include "graph/g2p/graphones.h"

#include <algorithm>
#include <utility>

namespace jebena {
namespace {

// The nodes (letters read, phones read) of a word, and the arcs between them.
class GraphoneLattice {
 public:
  struct Arc {
    Index from, to;
    Graphone graphone;
  };

  explicit GraphoneLattice(const SpokenWord &word) {
    const Index num_letters = Size(word.letters), num_phones = Size(word.phones);
    num_nodes_ = (num_letters + 1) * (num_phones + 1);
    for (Index l = 0; l < num_letters; ++l) {
      for (Index p = 0; p <= std::min(2 * l, num_phones); ++p) {
        for (Index n = 0; n <= std::min<Index>(2, num_phones - p); ++n) {
          if (num_phones - p - n > 2 * (num_letters - l - 1)) continue;
          const Index from = l * (num_phones + 1) + p;
          arcs_.push_back({from,
                           from + num_phones + 1 + n,
                           {word.letters[l], n > 0 ? word.phones[p] : kNoId,
                            n > 1 ? word.phones[p + 1] : kNoId}});
        }
      }
    }
  }

  // Paths lead from the first node to the last, and arcs are in the order of their origins.
  Index NumNodes() const { return num_nodes_; }
  const std::vector<Arc> &Arcs() const { return arcs_; }

 private:
  Index num_nodes_;
  std::vector<Arc> arcs_;
};

}  // namespace

GraphoneAligner::GraphoneAligner(const std::vector<SpokenWord> &words) {
  constexpr Index kIterations = 6, kEnoughWords = 20000;
  for (Index iteration = 0; iteration < kIterations; ++iteration) {
    Table counts;
    for (Index w = 0; w < Size(words); w += 1 + Size(words) / kEnoughWords)
      AddExpectedCounts(words[w], &counts);
    double total = 0;
    for (const auto &[key, count] : counts) total += count;
    for (auto &[key, count] : counts) count /= total;
    probabilities_ = std::move(counts);
  }
}

// Before the first iteration, a letter is likeliest to stand for one phone.
double GraphoneAligner::Weight(const Graphone &graphone) const {
  constexpr double kFloor = 1e-7;
  const double prior = graphone.first == kNoId ? 0.1 : graphone.second == kNoId ? 1 : 0.01;
  const auto found = probabilities_.find(graphone.Key());
  if (found != probabilities_.end()) return std::max(found->second, kFloor * prior);
  return probabilities_.empty() ? prior : kFloor * prior;
}

void GraphoneAligner::AddExpectedCounts(const SpokenWord &word, Table *counts) const {
  const GraphoneLattice lattice(word);
  const std::vector<GraphoneLattice::Arc> &arcs = lattice.Arcs();
  std::vector<double> alpha(lattice.NumNodes()), beta(lattice.NumNodes()), weights;
  alpha.front() = beta.back() = 1;
  for (const auto &arc : arcs)
    alpha[arc.to] += alpha[arc.from] * weights.emplace_back(Weight(arc.graphone));
  if (alpha.back() == 0) return;
  for (Index i = Size(arcs) - 1; i >= 0; --i) {
    const double onward = weights[i] * beta[arcs[i].to];
    beta[arcs[i].from] += onward;
    (*counts)[arcs[i].graphone.Key()] += alpha[arcs[i].from] * onward / alpha.back();
  }
}

std::vector<Graphone> GraphoneAligner::Align(const SpokenWord &word) const {
  const GraphoneLattice lattice(word);
  std::vector<double> best(lattice.NumNodes());
  std::vector<const GraphoneLattice::Arc *> arrivals(lattice.NumNodes());
  best.front() = 1;
  for (const auto &arc : lattice.Arcs()) {
    const double weight = best[arc.from] * Weight(arc.graphone);
    if (weight <= best[arc.to]) continue;
    best[arc.to] = weight;
    arrivals[arc.to] = &arc;
  }
  std::vector<Graphone> graphones;
  for (const auto *arc = arrivals.back(); arc != nullptr; arc = arrivals[arc->from])
    graphones.push_back(arc->graphone);
  return {graphones.rbegin(), graphones.rend()};
}

}  // namespace jebena
