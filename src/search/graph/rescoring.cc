#include "search/graph/rescoring.h"

#include "base/error.h"
#include "base/strings.h"

namespace jebena {

Rescorer::Rescorer(NgramModel model, const DecodingGraph &graph, Tokenizer tokenizer,
                   const LmWeights &weights)
    : model_(std::make_shared<NgramModel>(std::move(model))),
      tokenizer_(std::move(tokenizer)),
      weights_(weights),
      has_pieces_(ArePieces(model_->Words().Words())) {
  const std::vector<std::string> &words = model_->Words().Words();
  if (AreMatchedByCharacter(words, tokenizer_)) {
    segmenter_.emplace(model_, tokenizer_);
    return;
  }
  if (has_pieces_ || graph.WritesPieces()) {
    Lexicon::FromTokenizer(words, tokenizer_).CheckCovers(words, model_->Origin());
    return;
  }
  std::vector<std::string> absent;
  Index num_words = 0;
  for (Id label = 0; label < Size(graph.Outputs()); ++label) {
    if (!graph.BeginsWord(label) || IsMarker(graph.Outputs()[label])) continue;
    ++num_words;
    if (model_->Words().Find(graph.Outputs()[label]) == kNoId)
      absent.push_back(graph.Outputs()[label]);
  }
  if (2 * Size(absent) > num_words)
    JEBENA_ERROR << "Only " << num_words - Size(absent) << " of the graph's " << num_words
                 << " words are in " << model_->Origin() << ". It lacks " << ExampleWords(absent)
                 << ", and has " << ExampleWords(words)
                 << ". Do they differ in letter case or language?";
}

std::vector<std::string> Rescorer::Units(std::vector<std::string> history,
                                         const Transcript &transcript) const {
  if (has_pieces_) {
    for (const Index token : transcript.hypothesis.tokens)
      history.push_back(tokenizer_.Piece(token));
  } else {
    for (const Transcript::Word &word : transcript.words) history.push_back(word.text);
  }
  return history;
}

double Rescorer::LogProb(const std::vector<std::string> &units) const {
  if (!segmenter_) return model_->SentenceLogProb(units);
  WordSegmenter::State state = segmenter_->Start();
  segmenter_->Extend(Join(units), &state);
  return segmenter_->FinalLogProb(state);
}

void Rescorer::Remember(const Transcript &part, std::vector<std::string> *history) const {
  *history = Units(std::move(*history), part);
  history->erase(history->begin(), history->end() - std::min(Size(*history), model_->Order()));
}

void Rescorer::Rescore(std::vector<Transcript> *transcripts,
                       const std::vector<std::string> &history) const {
  for (Transcript &transcript : *transcripts)
    transcript.lm_cost = -NgramModel::kLn10 * LogProb(Units(history, transcript));
  const auto cost = [&](const Transcript &transcript) {
    return transcript.acoustic_cost + weights_.lm_weight * transcript.lm_cost -
           weights_.word_bonus * static_cast<double>(transcript.words.size()) -
           transcript.hotword_reward;
  };
  std::stable_sort(transcripts->begin(), transcripts->end(),
                   [&](const Transcript &a, const Transcript &b) { return cost(a) < cost(b); });
}

}  // namespace jebena
