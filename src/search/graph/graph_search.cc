#include "search/graph/graph_search.h"

#include <algorithm>
#include <map>
#include <queue>
#include <utility>

#include "lm/id_table.h"
#include "search/bias/hotwords.h"
#include "search/graph/path_transcript.h"
#include "text/blank_token.h"

namespace jebena {
namespace {

// Stands for a word mark, for which a graph of characters has no arcs.
constexpr Graph::Arc kLoneMark{kEpsilon, kEpsilon, 0, kNoId};
// What a word mark costs within one of that graph's words. Where the model and the graph divide
// text alike, they then agree; where not, no character is lost for it.
constexpr float kInnerMarkCost = 1;

// The look-ahead reward of a partly matched hotword keeps a hypothesis within the beam. It is not
// part of the cost, and so never prunes other hypotheses.
//
// A head may skip frames, or emit several symbols in one. A hypothesis then waits until the frame
// at which it is due, and the search of a frame takes one round for each symbol.
class GraphSearch {
 public:
  GraphSearch(const DecodingGraph &graph, const GraphSearchOptions &options,
              AcousticScores *acoustics, const OpenEndedSearch *open_ended = nullptr)
      : graph_(graph),
        fst_(graph.Fst()),
        options_(options),
        acoustics_(acoustics),
        advance_(acoustics->GetFrameAdvance()),
        open_ended_(open_ended) {
    StartFrame(options_.beam);
    Active start;
    start.state = fst_.start;
    if (open_ended == nullptr) Offer(start);
    for (Index i = 0; open_ended != nullptr && i < Size(open_ended->starts); ++i) {
      start.start = static_cast<Id>(i);
      start.state = open_ended->starts[i].state;
      start.cost = open_ended->starts[i].cost;
      Offer(start);
    }
    FollowEpsilons();
  }

  // Searches the frames that were last given to SetFrames.
  void ReadFrames() {
    for (Index t = 0; t < acoustics_->NumFrames() && !next_.empty(); ++t) {
      const auto is_due = [&](const Active &active) { return active.due == num_frames_; };
      for (Index round = 0;
           advance_.IsAlwaysOneFrame() ? round == 0
                                       : std::any_of(next_.begin(), next_.end(), is_due);
           ++round) {
        const float beam = Prune();
        frame_ = num_frames_;
        StartFrame(beam);
        ReadFrame(t, round);
        FollowEpsilons();
      }
      if (open_ended_ != nullptr) ChargeOmission(num_frames_ - open_ended_->reach);
      ++num_frames_;
    }
  }

  // In place of Finish.
  std::vector<OpenEndedPath> BestToEachState() {
    for (Index frame = num_frames_ - open_ended_->reach; frame < num_frames_; ++frame)
      ChargeOmission(frame);
    std::map<Id, Active *> best;
    for (Active &active : next_) {
      Active *&kept = best[active.state];
      if (kept == nullptr || active.cost < kept->cost) kept = &active;
    }
    std::vector<OpenEndedPath> paths;
    for (const auto &[state, active] : best) {
      const double cost = cost_so_far_ + active->cost;
      const Backtrace::Ending ending{FlushLastStep(active),
                                     cost - open_ended_->starts[active->start].cost, 0};
      const GraphPath path = backtrace_.BestPaths({ending}, 1, 0, kNoId).front();
      paths.push_back({active->start, state, cost,
                       TranscriptOfPath(path, graph_, options_.weights, /*keeps_marks=*/true)});
    }
    return paths;
  }

  // These three are as in FrameSearch.
  Transcript Best(bool with_lookahead) const {
    return next_.empty() ? Transcript()
                         : TranscriptOfPath(BestPath(with_lookahead), graph_, options_.weights);
  }

  void Commit(Index num_tokens) {
    std::vector<GraphPath::Step> steps;
    for (const GraphPath::Step &step : BestPath(false).steps) {
      steps.push_back(step);
      if (step.input != kEpsilon && num_tokens-- == 0) break;
    }
    std::vector<Backtrace::Trace> traces;
    traces.reserve(next_.size());
    for (Active &active : next_) traces.push_back(FlushLastStep(&active));
    const std::vector<bool> agrees = backtrace_.Commit(steps, traces);
    Index num_kept = 0;
    for (Index i = 0; i < Size(next_); ++i)
      if (agrees[i]) next_[num_kept++] = next_[i];
    next_.resize(num_kept);
    backtrace_.CollectGarbage(FieldOfEach(&next_, &Active::trace));
  }

  std::vector<Transcript> Finish() {
    std::vector<Backtrace::Ending> endings;
    for (Active &active : next_) {
      const float cost = fst_.final_costs[active.state];
      if (cost < kInfiniteCost)
        endings.push_back({FlushLastStep(&active),
                           cost_so_far_ + active.cost + options_.weights.lm_weight * cost, cost});
    }
    std::vector<Transcript> transcripts;
    for (const GraphPath &path :
         backtrace_.BestPaths(endings, options_.num_paths, options_.beam, graph_.SilenceLabel()))
      transcripts.push_back(TranscriptOfPath(path, graph_, options_.weights));
    return transcripts;
  }

 private:
  struct Active {
    float PruningCost() const { return cost - lookahead; }
    std::uint64_t Key() const {
      return PairKey(state, due) ^ (PairKey(match, 0) ^ context_key) << 12;
    }

    Id state = 0, context = 0;
    std::uint64_t context_key = 0;
    Id due = 0;  // The frame that it reads next.
    Hotwords::Match match = Hotwords::kStart;
    float cost = 0;  // Relative to cost_so_far_, so that it stays small and precise.
    float lookahead = 0;
    Backtrace::Trace trace = Backtrace::kEmpty;
    // The last step is not yet in the trace, since most hypotheses die at once.
    const Graph::Arc *last_arc = nullptr;
    Id last_input = kEpsilon;
    float token_log_prob = 0, blank_log_prob = 0, hotword_reward = 0;
    Id last_token = kNoId;  // Nor is its token in the context.
    bool has_followed_epsilons = false;
    Id start = 0, last_token_frame = kNoId;  // For an open-ended search.
  };

  // Once all hypotheses have read `reach` frames beyond this one.
  void ChargeOmission(Index frame) {
    const float cost = frame < 0 ? 0 : open_ended_->omission_costs[frame];
    if (cost == 0) return;
    const Index earliest = std::max<Index>(frame - open_ended_->reach, 0);
    float least = kInfiniteCost;
    for (Active &active : next_) {
      if (active.last_token_frame < earliest) active.cost += cost;
      least = std::min(least, active.cost);
    }
    cutoff_ = least + beam_;
  }

  static std::vector<Id *> FieldOfEach(std::vector<Active> *actives, Id Active::*field) {
    std::vector<Id *> fields;
    fields.reserve(actives->size());
    for (Active &active : *actives) fields.push_back(&(active.*field));
    return fields;
  }

  GraphPath::Step LastStep(const Active &active) const {
    return {active.last_arc,
            frame_,
            active.last_input,
            active.token_log_prob,
            active.blank_log_prob,
            active.hotword_reward,
            static_cast<Id>(advance_.Duration(active.due - frame_))};
  }

  Backtrace::Trace FlushLastStep(Active *active) {
    if (active->last_arc != nullptr)
      active->trace = backtrace_.Extend(active->trace, LastStep(*active));
    active->last_arc = nullptr;
    active->last_input = kEpsilon;
    return active->trace;
  }

  GraphPath BestPath(bool with_lookahead) const {
    const Active &best =
        *std::min_element(next_.begin(), next_.end(), [&](const Active &a, const Active &b) {
          return with_lookahead ? a.PruningCost() < b.PruningCost() : a.cost < b.cost;
        });
    GraphPath path = backtrace_
                         .BestPaths({{best.trace, cost_so_far_ + best.cost, 0}}, /*count=*/1,
                                    /*beam=*/0, /*ignored_output=*/kNoId)
                         .front();
    if (best.last_arc != nullptr) {
      path.steps.push_back(LastStep(best));
      path.graph_cost += best.last_arc->cost;
    }
    return path;
  }

  void StartFrame(float beam) {
    next_.clear();
    index_.Clear();
    beam_ = beam;
    cutoff_ = kInfiniteCost;
  }

  // Of two hypotheses in the same state, context, match and frame, the better goes on.
  void Offer(Active offer) {
    if (!(offer.PruningCost() < cutoff_)) return;
    cutoff_ = std::min(cutoff_, offer.cost + beam_);
    const Id found = index_.Find(offer.Key(), [&](Id i) {
      return next_[i].state == offer.state && next_[i].context_key == offer.context_key &&
             next_[i].due == offer.due && next_[i].match == offer.match;
    });
    if (found == kNoId) {
      next_.push_back(offer);
      index_.Append([&](Id i) { return next_[i].Key(); });
      return;
    }
    Active &kept = next_[found];
    if (offer.cost < kept.cost) std::swap(offer, kept);
    if (options_.num_paths > 1) {
      const Backtrace::Trace worse = FlushLastStep(&offer);
      kept.trace = backtrace_.Join(FlushLastStep(&kept), worse, offer.cost - kept.cost);
    }
  }

  // Its cost includes the arc's already. `input` is as in GraphPath::Step.
  Active Along(const Graph::Arc &arc, Id input, Active offer) const {
    offer.state = arc.next;
    offer.last_arc = &arc;
    offer.last_input = input;
    if (input != kEpsilon) offer.last_token_frame = static_cast<Id>(frame_);
    if (const Hotwords *hotwords = options_.hotwords;
        hotwords != nullptr && arc.output != kEpsilon) {
      offer.hotword_reward = hotwords->Advance(&offer.match, arc.output);
      offer.cost -= offer.hotword_reward;
      offer.lookahead = hotwords->Lookahead(offer.match);
    }
    return offer;
  }

  // Roughly the most that hotwords can take off the cost of the next step.
  float MaxHotwordGain(const Active &active) const {
    return active.lookahead +
           (options_.hotwords != nullptr ? options_.hotwords->LargestBoost() : 0);
  }

  // Offers each way to read the labels from `first` on, which are the characters left of a token.
  void ReadCharacters(Active from, const std::vector<Id> &labels, Index first) {
    if (first == Size(labels)) return Offer(from);
    if (!(from.cost - MaxHotwordGain(from) < cutoff_)) return;
    const Graph::ArcRange arcs = fst_.Arcs(from.state);
    const auto is_before = [](const Graph::Arc &arc, Id label) { return arc.input < label; };
    for (const Id label : {labels[first], kEpsilon}) {
      for (const Graph::Arc *arc = std::lower_bound(arcs.first, arcs.last, label, is_before);
           arc != arcs.last && arc->input == label; ++arc) {
        FlushLastStep(&from);
        Active next = from;
        next.cost += WeightedCost(*arc);
        ReadCharacters(Along(*arc, kEpsilon, next), labels, first + (label == kEpsilon ? 0 : 1));
      }
    }
  }

  float WeightedCost(const Graph::Arc &arc) const {
    const LmWeights &weights = options_.weights;
    const bool earns_bonus = weights.word_bonus != 0 && graph_.BeginsWord(arc.output);
    return weights.lm_weight * arc.cost - (earns_bonus ? weights.word_bonus : 0);
  }

  // FrameAdvance the survivors to current_, the best first. Returns the beam for the next frame,
  // which is narrower while max_active is what prunes, to save making hypotheses that it would
  // drop.
  float Prune() {
    const auto by_cost = [](const Active &a, const Active &b) { return a.cost < b.cost; };
    current_.clear();
    for (const Active &active : next_)
      if (active.PruningCost() <= cutoff_) current_.push_back(active);
    std::swap(current_.front(), *std::min_element(current_.begin(), current_.end(), by_cost));
    const float best = current_.front().cost;
    float beam = options_.beam;
    if (Size(current_) > options_.max_active) {
      constexpr float kBeamDelta = 0.5;
      const auto first_dropped = current_.begin() + options_.max_active;
      std::nth_element(
          current_.begin() + 1, first_dropped, current_.end(),
          [](const Active &a, const Active &b) { return a.PruningCost() < b.PruningCost(); });
      beam = std::min(beam, std::max(first_dropped->PruningCost() - best, 0.0f) + kBeamDelta);
      current_.erase(first_dropped, current_.end());
    }
    cost_so_far_ += best;
    for (Active &active : current_) {
      active.cost -= best;
      FlushLastStep(&active);
      if (const Id token = std::exchange(active.last_token, kNoId); token != kNoId)
        active.context = acoustics_->ContextAfter(active.context, token);
    }
    if (backtrace_.NeedsGarbageCollection())
      backtrace_.CollectGarbage(FieldOfEach(&current_, &Active::trace));
    if (acoustics_->NeedsGarbageCollection())
      acoustics_->CollectGarbage(FieldOfEach(&current_, &Active::context));
    return beam;
  }

  void ReadFrame(Index t, Index round) {
    contexts_.clear();
    for (const Active &active : current_)
      if (active.due == frame_) contexts_.push_back(active.context);
    acoustics_->Score(t, contexts_, &log_probs_);
    auto log_probs = log_probs_.begin();
    for (Active &active : current_) {
      active.has_followed_epsilons = active.due > frame_;
      if (active.due > frame_) {
        Offer(active);
      } else {
        Expand(active, *log_probs++, round);
      }
    }
  }

  void Expand(const Active &from, const float *log_probs, Index round) {
    // Durations are often uncertain. Viterbi search cannot sum over them, so it would charge that
    // uncertainty to each token, and prefer to emit nothing.
    const float free_move = advance_.BestLogProb(log_probs);
    // Calls take(the hypothesis after the token) for each move. `cost` lacks only the move's.
    const auto read = [&](Id token, float cost, const auto &take) {
      if (open_ended_ != nullptr && token != kBlankToken &&
          log_probs[token] < open_ended_->least_log_prob)
        return;
      Active next = from;
      next.last_token = token;
      next.context_key = acoustics_->KeyAfter(from.context, token);
      next.token_log_prob = log_probs[token];
      next.blank_log_prob = log_probs[kBlankToken];
      advance_.ForEach(log_probs, token == kBlankToken, round, [&](Index frames, float log_prob) {
        next.cost = cost + (free_move - log_prob);
        next.due = static_cast<Id>(frame_ + frames);
        take(next);
      });
    };
    read(kBlankToken, from.cost - log_probs[kBlankToken], [&](const Active &next) { Offer(next); });
    const Id repeatable = acoustics_->Repeatable(from.context);
    if (repeatable != kBlankToken) {
      read(repeatable, from.cost - log_probs[repeatable], [&](Active next) {
        if (next.token_log_prob > from.token_log_prob)
          next.last_arc = &kRepeatArc;
        else
          next.token_log_prob = from.token_log_prob;
        Offer(next);
      });
    }
    if (const Id token = LikeliestUnspoken(log_probs);
        token != kBlankToken && token != repeatable) {
      read(token, from.cost - log_probs[token], [&](Active next) {
        next.token_log_prob = 0;  // So that no repeat of it enters the trace.
        Offer(next);
      });
    }
    if (graph_.Characters() != nullptr) return ExpandByCharacters(from, log_probs, read);
    const float max_gain = MaxHotwordGain(from), *rewards = acoustics_->Rewards(from.context);
    for (const Graph::Arc &arc : fst_.Arcs(from.state)) {
      const Id token = TokenOfLabel(arc.input);
      if (arc.input == kEpsilon || token == repeatable) continue;
      const float cost = from.cost + WeightedCost(arc) - log_probs[token] -
                         (rewards != nullptr ? rewards[token] : 0);
      if (cost - max_gain < cutoff_)
        read(token, cost, [&](const Active &next) { Offer(Along(arc, arc.input, next)); });
    }
  }

  // The end of Expand, whose `read` this is, for a graph of characters.
  template <class Read>
  void ExpandByCharacters(const Active &from, const float *log_probs, const Read &read) {
    const CharacterTokens &tokens = *graph_.Characters();
    const Id repeatable = acoustics_->Repeatable(from.context);
    const float mark_cost = graph_.IsBetweenWords(from.state) ? 0 : kInnerMarkCost;
    if (const Id mark = tokens.WordMark(); mark != kNoId && mark != repeatable) {
      read(mark, from.cost + mark_cost - log_probs[mark], [&](Active next) {
        next.last_arc = &kLoneMark;
        next.last_input = LabelOfToken(mark);
        Offer(next);
      });
    }
    const float max_gain = MaxHotwordGain(from), *rewards = acoustics_->Rewards(from.context);
    for (const Graph::Arc &arc : fst_.Arcs(from.state)) {
      for (const CharacterTokens::Piece &piece : tokens.BeginningWith(arc.input)) {
        const float cost = from.cost + WeightedCost(arc) - log_probs[piece.token] +
                           (piece.has_word_mark ? mark_cost : 0) -
                           (rewards != nullptr ? rewards[piece.token] : 0);
        if (piece.token == repeatable || !(cost - max_gain < cutoff_)) continue;
        read(piece.token, cost, [&](const Active &next) {
          ReadCharacters(Along(arc, LabelOfToken(piece.token), next), piece.later_labels, 0);
        });
      }
    }
  }

  // Blank if none is likely. Each would cost a step of the predictor, and changes no word.
  Id LikeliestUnspoken(const float *log_probs) const {
    float least = -5;
    Id best = kBlankToken;
    for (const Index token : options_.unspoken_tokens) {
      if (!(log_probs[token] > least)) continue;
      least = log_probs[token];
      best = static_cast<Id>(token);
    }
    return best;
  }

  // Shallow states go first, so that a hypothesis is passed on once, when it is complete.
  void FollowEpsilons() {
    for (Id num_seen = 0;;) {
      for (; num_seen < Size(next_); ++num_seen) {
        const Active &active = next_[num_seen];
        const Graph::ArcRange arcs = fst_.Arcs(active.state);
        if (!active.has_followed_epsilons && arcs.first != arcs.last &&
            arcs.first->input == kEpsilon)
          waiting_.emplace(-graph_.EpsilonDepth(active.state), num_seen);
      }
      if (waiting_.empty()) return;
      Active &active = next_[waiting_.top().second];
      waiting_.pop();
      if (active.PruningCost() > cutoff_) continue;
      FlushLastStep(&active);
      const Active from = active;  // A copy, since Offer may reallocate next_.
      for (const Graph::Arc &arc : fst_.Arcs(from.state)) {
        if (arc.input != kEpsilon) break;
        Active next = from;
        next.cost += WeightedCost(arc);
        Offer(Along(arc, kEpsilon, next));
      }
    }
  }

  const DecodingGraph &graph_;
  const Graph &fst_;
  GraphSearchOptions options_;
  AcousticScores *acoustics_;
  FrameAdvance advance_;
  const OpenEndedSearch *open_ended_;

  Index frame_ = 0, num_frames_ = 0;
  double cost_so_far_ = 0;
  float beam_ = 0, cutoff_ = 0;
  std::vector<Active> current_, next_;
  IdTable index_;  // Of next_.
  Backtrace backtrace_;

  // Scratch space, kept between frames to avoid allocations.
  std::vector<Id> contexts_;
  std::vector<const float *> log_probs_;
  std::priority_queue<std::pair<Id, Id>> waiting_;  // Minus the depth, and the place in next_.
};

GraphSearchOptions WithoutBeam(GraphSearchOptions options) {
  options.beam = kInfiniteCost;
  return options;
}

class GraphSearchInParts : public FrameSearch {
 public:
  GraphSearchInParts(const DecodingGraph &graph, const GraphSearchOptions &options,
                     std::unique_ptr<AcousticScores> acoustics)
      : graph_(graph),
        options_(options),
        acoustics_(std::move(acoustics)),
        search_(graph, options, acoustics_.get()) {}

  void Read(Matrix frames) override {
    constexpr Index kLongestRepeat = 1500;  // A minute.
    num_frames_ += frames.NumRows();
    if (num_frames_ > kLongestRepeat) parts_.reset();
    if (parts_) parts_->push_back(frames);
    acoustics_->SetFrames(std::move(frames));
    search_.ReadFrames();
  }

  Transcript Best(bool with_lookahead) const override { return search_.Best(with_lookahead); }

  void Commit(Index num_tokens) override {
    parts_.reset();
    search_.Commit(num_tokens);
  }

  std::vector<Transcript> Finish() override {
    std::vector<Transcript> transcripts = search_.Finish();
    if (!transcripts.empty()) return transcripts;
    if (!parts_) return {Best(false)};
    GraphSearch wider(graph_, WithoutBeam(options_), acoustics_.get());
    for (Matrix &frames : *parts_) {
      acoustics_->SetFrames(std::move(frames));
      wider.ReadFrames();
    }
    return wider.Finish();
  }

 private:
  const DecodingGraph &graph_;
  GraphSearchOptions options_;
  std::unique_ptr<AcousticScores> acoustics_;
  GraphSearch search_;
  std::optional<std::vector<Matrix>> parts_{std::in_place};  // While the search can be repeated.
  Index num_frames_ = 0;
};

}  // namespace

std::vector<Transcript> SearchGraph(const DecodingGraph &graph, const GraphSearchOptions &options,
                                    AcousticScores *acoustics) {
  GraphSearch search(graph, options, acoustics);
  search.ReadFrames();
  std::vector<Transcript> transcripts = search.Finish();
  if (!transcripts.empty() || options.beam == kInfiniteCost) return transcripts;
  return SearchGraph(graph, WithoutBeam(options), acoustics);
}

std::vector<OpenEndedPath> SearchOpenEnded(const DecodingGraph &graph, GraphSearchOptions options,
                                           const OpenEndedSearch &open_ended,
                                           AcousticScores *acoustics) {
  options.num_paths = 1;
  GraphSearch search(graph, options, acoustics, &open_ended);
  search.ReadFrames();
  return search.BestToEachState();
}

std::unique_ptr<FrameSearch> StartGraphSearch(const DecodingGraph &graph,
                                              const GraphSearchOptions &options,
                                              std::unique_ptr<AcousticScores> acoustics) {
  return std::make_unique<GraphSearchInParts>(graph, options, std::move(acoustics));
}

}  // namespace jebena
