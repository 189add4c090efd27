#include "search/graph/backtrace.h"

#include <queue>
#include <unordered_map>
#include <unordered_set>

#include "lm/id_table.h"

namespace jebena {

Backtrace::Trace Backtrace::Add(const Node &node) {
  nodes_.push_back(node);
  return NextId(Size(nodes_) - 1, "steps in the search");
}

Backtrace::Trace Backtrace::Extend(Trace trace, const GraphPath::Step &step) {
  return Add({step, trace, kEmpty, 0});
}

Backtrace::Trace Backtrace::Join(Trace better, Trace worse, float extra_cost) {
  return better == worse ? better : Add({{nullptr, 0}, better, worse, extra_cost});
}

void Backtrace::CollectGarbage(const std::vector<Trace *> &traces) {
  // Indexed by trace + 1, so that kEmpty has a place.
  std::vector<bool> is_used(nodes_.size() + 1);
  for (const Trace *trace : traces) is_used[*trace + 1] = true;
  for (Index i = Size(nodes_) - 1; i >= 0; --i)
    if (is_used[i + 1]) is_used[nodes_[i].parent + 1] = is_used[nodes_[i].rival + 1] = true;

  std::vector<Trace> moved_to(nodes_.size() + 1, kEmpty);
  num_collected_ = 0;
  for (Index i = 0; i < Size(nodes_); ++i) {
    if (!is_used[i + 1]) continue;
    Node &node = nodes_[num_collected_] = nodes_[i];
    node.parent = moved_to[node.parent + 1];
    node.rival = moved_to[node.rival + 1];
    moved_to[i + 1] = static_cast<Trace>(num_collected_++);
  }
  nodes_.resize(num_collected_);
  for (Trace *trace : traces) *trace = moved_to[*trace + 1];
}

std::vector<bool> Backtrace::Commit(const std::vector<GraphPath::Step> &steps,
                                    const std::vector<Trace> &traces) {
  const auto labels_of = [](const GraphPath::Step &step) {
    return PairKey(step.input, step.arc->output);
  };
  const std::uint64_t no_labels = PairKey(kEpsilon, kEpsilon);
  std::vector<std::uint64_t> labels;
  for (const GraphPath::Step &step : steps)
    if (labels_of(step) != no_labels) labels.push_back(labels_of(step));

  // By trace + 1: how many of the labels it has passed, or -1 if it has left them.
  std::vector<Index> num_passed(nodes_.size() + 1, 0);
  const Index all = Size(labels);
  for (Index i = 0; i < Size(nodes_); ++i) {
    Node &node = nodes_[i];
    Index &passed = num_passed[i + 1] = num_passed[node.parent + 1];
    if (node.step.arc == nullptr) {
      if (num_passed[node.rival + 1] != all) node.rival = node.parent;
    } else if (passed >= 0 && passed < all && labels_of(node.step) != no_labels) {
      passed = labels_of(node.step) == labels[passed] ? passed + 1 : -1;
      if (passed == all) node.parent = kEmpty;
    }
  }
  std::vector<bool> agrees(traces.size());
  for (Index i = 0; i < Size(traces); ++i) agrees[i] = num_passed[traces[i] + 1] == all;
  return agrees;
}

// Walks back from the endings, always along the better side of a choice, and queues the other side
// at its extra cost. So walks are made in the order of their whole paths' costs, and one that comes
// to a choice with the same outputs as an earlier one can find nothing new.
std::vector<GraphPath> Backtrace::BestPaths(const std::vector<Ending> &endings, Index count,
                                            float beam, Id ignored_output) const {
  struct Walk {
    double total_cost;
    float final_cost;
    Trace trace;
    Id outputs = 0;        // Equal for equal sequences of outputs, from here to the end.
    Index next_step = -1;  // In `steps`.
    bool operator<(const Walk &other) const { return total_cost > other.total_cost; }
  };
  std::priority_queue<Walk> queue;
  for (const Ending &ending : endings)
    queue.push({ending.total_cost, ending.final_cost, ending.trace});
  std::vector<std::pair<Trace, Index>> steps;  // Lists of nodes, with shared ends.
  std::unordered_map<std::uint64_t, Id> output_ids;
  std::unordered_set<std::uint64_t> visited;

  std::vector<GraphPath> paths;
  while (!queue.empty() && Size(paths) < count &&
         (paths.empty() || queue.top().total_cost <= paths.front().total_cost + beam)) {
    Walk walk = queue.top();
    queue.pop();
    for (; walk.trace != kEmpty; walk.trace = nodes_[walk.trace].parent) {
      const Node &node = nodes_[walk.trace];
      if (node.step.arc == nullptr) {
        if (!visited.insert(PairKey(walk.trace, walk.outputs)).second) break;
        queue.push({walk.total_cost + node.extra_cost, walk.final_cost, node.rival, walk.outputs,
                    walk.next_step});
        continue;
      }
      steps.emplace_back(walk.trace, walk.next_step);
      walk.next_step = Size(steps) - 1;
      if (const Id output = node.step.arc->output; output != kEpsilon && output != ignored_output)
        walk.outputs = output_ids.try_emplace(PairKey(output, walk.outputs), Size(output_ids) + 1)
                           .first->second;
    }
    if (walk.trace != kEmpty || !visited.insert(PairKey(kEmpty, walk.outputs)).second) continue;

    GraphPath &path = paths.emplace_back(GraphPath{{}, walk.total_cost, walk.final_cost});
    for (Index step = walk.next_step; step >= 0; step = steps[step].second) {
      const Node &node = nodes_[steps[step].first];
      path.steps.push_back(node.step);
      path.graph_cost += node.step.arc->cost;
    }
  }
  return paths;
}

}  // namespace jebena
