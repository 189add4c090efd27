#pragma once

#include <vector>

#include "graph/graph.h"

namespace jebena {

// A path through a graph: the arcs taken, each at its frame.
struct GraphPath {
  struct Step {
    const Graph::Arc *arc;
    Index frame;
    // The label of the token read. It is the arc's, unless the graph reads characters: a token then
    // counts on the arc of its first.
    Id input = kEpsilon;
    float token_log_prob = 0, blank_log_prob = 0;  // At that frame, if it reads a token.
    float hotword_reward = 0;
    Id duration = -1;  // As for Hypothesis::Add.
  };
  std::vector<Step> steps;
  double total_cost = 0;  // As the search weighs it.
  double graph_cost = 0;  // Of its arcs and its final state, unweighted.
};

// The back-pointers of a graph search. A trace stands for one best path, and for any costlier paths
// that merged with it.
class Backtrace {
 public:
  using Trace = Id;
  static constexpr Trace kEmpty = kNoId;

  Trace Extend(Trace trace, const GraphPath::Step &step);
  Trace Join(Trace better, Trace worse, float extra_cost);

  // Whether it has doubled in size since the last garbage collection.
  bool NeedsGarbageCollection() const { return Size(nodes_) > 2 * num_collected_ + (1 << 16); }
  // Forgets all but these traces, which get new numbers.
  void CollectGarbage(const std::vector<Trace *> &traces);
  // Tells which of the traces begin with the labels of these steps, and makes those begin at the
  // last of them, which must have a label. The other traces are of no more use.
  std::vector<bool> Commit(const std::vector<GraphPath::Step> &steps,
                           const std::vector<Trace> &traces);

  struct Ending {
    Trace trace;
    double total_cost;
    float final_cost;
  };
  // The cheapest path for each of up to `count` distinct outputs, best first, and at most `beam`
  // behind the best. Epsilon and `ignored_output` do not tell outputs apart.
  std::vector<GraphPath> BestPaths(const std::vector<Ending> &endings, Index count, float beam,
                                   Id ignored_output) const;

 private:
  // A step after `parent`; or, with a null arc, the choice between `parent` and `rival`.
  struct Node {
    GraphPath::Step step;
    Trace parent, rival;
    float extra_cost;
  };
  Trace Add(const Node &node);

  std::vector<Node> nodes_;  // Each comes after those that it refers to.
  Index num_collected_ = 0;
};

}  // namespace jebena
