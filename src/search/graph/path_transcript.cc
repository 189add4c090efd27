#include "search/graph/path_transcript.h"

#include <algorithm>

#include "search/confidence.h"

namespace jebena {

Transcript TranscriptOfPath(const GraphPath &path, const DecodingGraph &graph,
                            const LmWeights &weights, bool keeps_marks) {
  Transcript result;
  result.lm_cost = path.graph_cost;
  result.acoustic_cost = path.total_cost - weights.lm_weight * path.graph_cost;
  Hypothesis &hypothesis = result.hypothesis;
  Index first_token = 0;
  for (const auto &[arc, frame, input, token_log_prob, blank_log_prob, hotword_reward, duration] :
       path.steps) {
    const float confidence = TokenConfidence(token_log_prob, blank_log_prob);
    if (input != kEpsilon) hypothesis.Add(TokenOfLabel(input), frame, confidence, duration);
    if (arc == &kRepeatArc)
      hypothesis.confidences.back() = std::max(hypothesis.confidences.back(), confidence);
    if (arc->output == kEpsilon) continue;
    result.hotword_reward += hotword_reward;
    const Index end_token = Size(hypothesis.tokens);
    const std::string &output = graph.Outputs()[arc->output];
    if (graph.IsMark(arc->output)) {
      if (keeps_marks) result.words.push_back({output, end_token, end_token});
      if (output != kSentenceEnd) continue;
    } else if (graph.BeginsWord(arc->output)) {
      result.acoustic_cost += weights.word_bonus;
      if (!graph.WritesPieces()) result.words.push_back({output, first_token, end_token});
    }
    first_token = end_token;
  }
  result.acoustic_cost += result.hotword_reward;
  return result;
}

}  // namespace jebena
