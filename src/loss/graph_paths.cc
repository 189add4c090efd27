#include "loss/graph_paths.h"

#include <algorithm>
#include <numeric>
#include <unordered_map>

#include "device/launch.h"
#include "device/profile.h"
#include "loss/loss_math.h"

namespace jebena {
namespace kernels {

// The arcs into, or out of, each state of all graphs. Neighbours are numbered within their graph.
struct GraphArcs {
  // A term that is so much below another, in the logarithm, is far below the scores' rounding.
  static constexpr double kNegligible = 22;
  const Index *offsets, *neighbours;
  const double *log_weights;

  // log(e^initial + the sum over the state's arcs of weight e^value(neighbour))
  template <class Value>
  JEBENA_INLINE double LogSum(Index state, double initial, Value value) const {
    double largest = initial, sum = 1;
    for (Index i = offsets[state]; i < offsets[state + 1]; ++i) {
      const double term = value(neighbours[i]) + log_weights[i];
      if (term <= largest - kNegligible) continue;
      const double gap = fabs(term - largest);
      const double ratio = gap < kNegligible ? Exp(-static_cast<float>(gap)) : 0;
      sum = term > largest ? sum * ratio + 1 : sum + ratio;
      largest = Max(largest, term);
    }
    if (sum == 1) return largest;
    return largest + (sum <= 2 ? Log1pOfFraction(static_cast<float>(sum - 1)) : log(sum));
  }
};

// A graph's states are ordered in groups: those that read each token, then the silent ones by
// depth. An arc into a silent state comes from an earlier group, and within the same frame.
struct SumGraphPaths {
  static constexpr bool kTakesBlock = true;
  View logits;
  Boundaries frames;
  // An utterance of T frames has T + 3 rows of nodes, one for each state: alpha, and two of beta.
  const Index *node_offsets;
  Index num_groups, graphs_per_utterance;
  const Index *first_states, *starts;  // [graphs]
  const Index *group_offsets;          // [graphs, groups + 1]
  const Index *tokens;
  const double *final_log_weights;
  GraphArcs incoming, outgoing;
  double *all_nodes;
  float *slopes;
  double *log_totals;

  JEBENA_KERNEL(Index u) {
    const Index graph = u * graphs_per_utterance, first = first_states[graph];
    const Index *groups = group_offsets + graph * (num_groups + 1), *token = tokens + first;
    const Index vocab_size = logits.stride, num_frames = frames.Length(u);
    const Index num_reading = groups[vocab_size], num_states = groups[num_groups];
    const auto for_group = [&](Index g, auto body) {
      lanes.For(groups[g + 1] - groups[g], [&](Index i) { body(groups[g] + i); });
    };
    const auto logits_of = [&](Index t) { return lanes.Row(logits, frames.Begin(u) + t - 1); };
    const auto log_norm_of = [&](Index t) {
      const auto *z = logits_of(t);
      return LogSumExp(lanes, vocab_size, [&](Index v) -> float { return z[v]; });
    };

    // Row t of alpha follows t frames. The softmax's normalisers are the same for every path.
    double *alphas = all_nodes + node_offsets[u], log_norms = 0;
    lanes.For(num_reading, [&](Index s) { alphas[s] = s == starts[graph] ? 0 : kLogZero; });
    for (Index t = 0; t <= num_frames; ++t) {
      double *alpha = alphas + t * num_states;
      if (t > 0) {
        const auto *z = logits_of(t);
        log_norms += log_norm_of(t);
        lanes.For(num_reading, [&](Index s) {
          alpha[s] = static_cast<float>(z[token[s]]) +
                     incoming.LogSum(first + s, kLogZero,
                                     [&](Index from) { return alpha[from - num_states]; });
        });
      }
      for (Index g = vocab_size; g < num_groups; ++g) {
        for_group(g, [&](Index s) {
          alpha[s] = incoming.LogSum(first + s, kLogZero, [&](Index from) { return alpha[from]; });
        });
      }
    }
    const auto ending = [&](Index s) {
      return alphas[num_frames * num_states + s] + final_log_weights[first + s];
    };
    const double best = lanes.Largest(num_states, ending);
    const double log_total =
        best + log(lanes.Sum(num_states, [&](Index s) { return exp(ending(s) - best); }));
    lanes.Once([&] { log_totals[u] = log_total - log_norms; });
    if (log_total == kLogZero) return;

    // Once its posteriors are taken, a row of beta also pays for its own frame.
    double *betas = alphas + (num_frames + 1) * num_states;
    lanes.For(2 * num_states, [&](Index i) { betas[i] = kLogZero; });
    for (Index t = num_frames; t > 0; --t) {
      double *beta = betas + t % 2 * num_states;
      const double *later = betas + (t + 1) % 2 * num_states, *alpha = alphas + t * num_states;
      const auto collect = [&](Index s) {
        beta[s] =
            outgoing.LogSum(first + s, t == num_frames ? final_log_weights[first + s] : kLogZero,
                            [&](Index to) { return to < num_reading ? later[to] : beta[to]; });
      };
      for (Index g = num_groups - 1; g >= vocab_size; --g) for_group(g, collect);
      lanes.For(num_reading, collect);

      const auto *z = logits_of(t);
      float *slope = slopes + (frames.Begin(u) + t - 1) * vocab_size;
      // The sum would be 1 but for rounding, which grows with the length.
      const float sum = lanes.Sum(vocab_size, [&](Index v) {
        double posterior = 0;
        for (Index s = groups[v]; s < groups[v + 1]; ++s) {
          // Most nodes are on no path that counts. Dropping them spares the sums of earlier frames.
          const double log_posterior = alpha[s] + beta[s] - log_total;
          const bool counts = log_posterior > -2 * GraphArcs::kNegligible;
          if (counts) posterior += Exp(static_cast<float>(log_posterior));
          beta[s] = counts ? beta[s] + static_cast<float>(z[v]) : kLogZero;
        }
        return slope[v] = static_cast<float>(posterior);
      });
      const float log_norm = log_norm_of(t);
      lanes.For(vocab_size, [&](Index v) { slope[v] = slope[v] / sum - Exp(z[v] - log_norm); });
    }
  }
};

}  // namespace kernels

namespace {

// A token graph composed with CTC's topology. State 0 is the start.
struct FrameGraph {
  struct State {
    Index origin, symbol;
    bool is_silent;
    Index group;
  };
  struct Arc {
    Index source, target;
    double log_weight;
  };

  FrameGraph(const Graph &graph, Index vocab_size) {
    const std::optional<std::vector<Id>> depths = EpsilonDepths(graph);
    JEBENA_CHECK(depths) << "The graph has a cycle of epsilons.";
    std::unordered_map<Index, Index> numbers;
    const auto number_of = [&](Index origin, Index symbol, bool is_silent) {
      JEBENA_CHECK(symbol >= 0 && symbol < vocab_size) << symbol;
      const Index key = (origin * vocab_size + symbol) * 2 + Index{is_silent};
      const auto [entry, is_new] = numbers.try_emplace(key, Size(states));
      if (is_new)
        states.push_back(
            {origin, symbol, is_silent, is_silent ? vocab_size + (*depths)[origin] - 1 : symbol});
      return entry->second;
    };
    number_of(graph.start, kBlankToken, false);
    if (graph.start == kNoId) return;
    for (Index source = 0; source < Size(states); ++source) {
      const State state = states[source];
      if (!state.is_silent) {
        arcs.push_back({source, source, 0});
        if (state.symbol != kBlankToken)
          arcs.push_back({source, number_of(state.origin, kBlankToken, false), 0});
      }
      for (const Graph::Arc &arc : graph.Arcs(state.origin)) {
        if (arc.input == kEpsilon) {
          arcs.push_back({source, number_of(arc.next, state.symbol, true), -arc.cost});
        } else if (const Index token = TokenOfLabel(arc.input); token != state.symbol) {
          JEBENA_CHECK(token != kBlankToken);
          arcs.push_back({source, number_of(arc.next, token, false), -arc.cost});
        }
      }
    }
  }

  std::vector<State> states;
  std::vector<Arc> arcs;
};

// The arcs of several graphs, listed under one of their ends.
struct HostArcLists {
  void Append(const FrameGraph &graph, const std::vector<Index> &places,
              Index FrameGraph::Arc::*owner, Index FrameGraph::Arc::*neighbour) {
    std::vector<Index> next(places.size() + 1);
    next[0] = offsets.back();
    for (const FrameGraph::Arc &arc : graph.arcs) ++next[places[arc.*owner] + 1];
    std::partial_sum(next.begin(), next.end(), next.begin());
    offsets.insert(offsets.end(), next.begin() + 1, next.end());
    neighbours.resize(offsets.back());
    log_weights.resize(offsets.back());
    for (const FrameGraph::Arc &arc : graph.arcs) {
      const Index i = next[places[arc.*owner]]++;
      neighbours[i] = places[arc.*neighbour];
      log_weights[i] = arc.log_weight;
    }
  }

  std::vector<Index> offsets{0}, neighbours;
  std::vector<double> log_weights;
};

}  // namespace

GraphPaths::GraphPaths(Device &device, const std::vector<Graph> &graphs, Index vocab_size)
    : vocab_size_(vocab_size), num_groups_(vocab_size) {
  std::vector<FrameGraph> expanded;
  for (const Graph &graph : graphs) {
    for (const FrameGraph::State &state : expanded.emplace_back(graph, vocab_size).states)
      num_groups_ = std::max(num_groups_, state.group + 1);
  }

  std::vector<Index> first_states, group_offsets, starts, tokens;
  std::vector<double> final_log_weights;
  HostArcLists incoming, outgoing;
  for (Index g = 0; g < Size(graphs); ++g) {
    const std::vector<FrameGraph::State> &states = expanded[g].states;
    std::vector<Index> next(num_groups_ + 1), places;
    for (const FrameGraph::State &state : states) ++next[state.group + 1];
    std::partial_sum(next.begin(), next.end(), next.begin());
    group_offsets.insert(group_offsets.end(), next.begin(), next.end());
    const Index first = Size(tokens);
    tokens.resize(first + Size(states));
    final_log_weights.resize(tokens.size());
    for (const FrameGraph::State &state : states) {
      places.push_back(next[state.group]++);
      tokens[first + places.back()] = state.symbol;
      final_log_weights[first + places.back()] =
          state.origin == kNoId ? kLogZero : -graphs[g].final_costs[state.origin];
    }
    first_states.push_back(first);
    starts.push_back(places.front());
    num_states_.push_back(Size(states));
    incoming.Append(expanded[g], places, &FrameGraph::Arc::target, &FrameGraph::Arc::source);
    outgoing.Append(expanded[g], places, &FrameGraph::Arc::source, &FrameGraph::Arc::target);
  }

  const auto upload = [&](const auto &values) {
    return Tensor::FromHost(device, {Size(values)}, values);
  };
  first_states_ = upload(first_states);
  group_offsets_ = upload(group_offsets);
  starts_ = upload(starts);
  tokens_ = upload(tokens);
  final_log_weights_ = upload(final_log_weights);
  incoming_ = {upload(incoming.offsets), upload(incoming.neighbours), upload(incoming.log_weights)};
  outgoing_ = {upload(outgoing.offsets), upload(outgoing.neighbours), upload(outgoing.log_weights)};
}

PathSums GraphPaths::Sum(const Tensor &logits) const {
  const OpScope scope("GraphPaths");
  Device &device = logits.GetDevice();
  const Layout &frames = logits.GetLayout();
  const Index graphs_per_utterance = Size(num_states_) == 1 ? 0 : 1;
  JEBENA_CHECK(graphs_per_utterance == 0 || Size(num_states_) == frames.NumUtterances());
  JEBENA_CHECK_EQ(logits.NumCols(), vocab_size_);
  std::vector<Index> node_offsets{0};
  for (Index u = 0; u < frames.NumUtterances(); ++u)
    node_offsets.push_back(node_offsets.back() +
                           (frames.Length(u) + 3) * num_states_[u * graphs_per_utterance]);
  const Tensor offsets = Tensor::FromHost(device, {Size(node_offsets)}, node_offsets);

  const auto arcs = [](const ArcLists &lists) {
    return kernels::GraphArcs{lists.offsets.Data<Index>(), lists.neighbours.Data<Index>(),
                              lists.log_weights.Data<double>()};
  };
  PathSums sums(logits);
  const Tensor nodes = Tensor::Empty(device, {node_offsets.back()}, ElementType::kFloat64);
  Launch(device, frames.NumUtterances(),
         kNodeCost * node_offsets.back() / std::max<Index>(frames.NumUtterances(), 1),
         kernels::SumGraphPaths{logits.GetView(), frames.OnDevice(), offsets.Data<Index>(),
                                num_groups_, graphs_per_utterance, first_states_.Data<Index>(),
                                starts_.Data<Index>(), group_offsets_.Data<Index>(),
                                tokens_.Data<Index>(), final_log_weights_.Data<double>(),
                                arcs(incoming_), arcs(outgoing_), nodes.Data<double>(),
                                sums.slopes.Data(), sums.log_totals.Data<double>()});
  return sums;
}

}  // namespace jebena
