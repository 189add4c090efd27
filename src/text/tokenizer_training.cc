#include "text/tokenizer_training.h"

#include <sentencepiece_trainer.h>

#include <algorithm>
#include <unordered_map>
#include <unordered_set>

#include "base/error.h"
#include "base/strings.h"
#include "text/characters.h"

namespace jebena {
namespace {

// Transcripts are cut into lines of about this many bytes, and so are longer words (scripts without
// spaces have them), on which SentencePiece aborts.
constexpr Index kLineBytes = 4000;
constexpr Index kMaxVocabSize = 1'000'000;

const std::vector<std::pair<std::string, TokenizerType>> &TypeNames() {
  static const std::vector<std::pair<std::string, TokenizerType>> kNames = {
      {"bpe", TokenizerType::kBpe},
      {"unigram", TokenizerType::kUnigram},
      {"char", TokenizerType::kChar},
      {"word", TokenizerType::kWord}};  // In the enum's order.
  return kNames;
}

// SentencePiece's trainer drops any line that has U+2585, so that gets its piece by decree.
constexpr char kLineSpoiler[] = "\u2585";

// What must each get a piece: the word itself, or its characters. Nothing for a reserved word.
std::vector<std::string> UnitsOf(const std::string &word, const TokenizerOptions &options) {
  const auto &reserved = Tokenizer::kReservedPieces;
  if (std::find(reserved.begin(), reserved.end(), word) != reserved.end()) return {};
  if (options.type != TokenizerType::kWord) return SplitIntoCharacters({word});
  const auto holds = [&](std::string_view part) { return word.find(part) != std::string::npos; };
  if (holds(kLineSpoiler) || std::any_of(reserved.begin(), reserved.end(), holds)) return {};
  return {word};
}

// The units of the text, the commonest first.
std::vector<std::string> RankUnits(const std::vector<std::string> &transcripts,
                                   const TokenizerOptions &options, const std::string &origin) {
  std::unordered_map<std::string, Index> counts;
  for (const std::string &transcript : transcripts) {
    if (transcript.find(Tokenizer::kWordMark) != std::string::npos)
      JEBENA_ERROR << origin << " has the character U+2581, which stands for a space in pieces: "
                   << Quoted(transcript) << ". Train on words, not on pieces.";
    for (const std::string &word : SplitWords(transcript)) {
      for (const std::string &unit : UnitsOf(word, options)) ++counts[unit];
    }
  }
  std::vector<std::pair<Index, std::string>> ranked;
  ranked.reserve(counts.size());
  for (const auto &[unit, count] : counts) ranked.emplace_back(-count, unit);
  std::sort(ranked.begin(), ranked.end());
  std::vector<std::string> units(ranked.size());
  for (Index i = 0; i < Size(units); ++i) units[i] = ranked[i].second;
  return units;
}

// The units that get pieces. Throws, with the least size that works, if too few would.
std::unordered_set<std::string> ChooseUnits(std::vector<std::string> units,
                                            const TokenizerOptions &options,
                                            const std::string &origin) {
  const bool is_word_model = options.type == TokenizerType::kWord;
  if (is_word_model && options.byte_fallback)
    JEBENA_ERROR << "--byte-fallback does not work with --model-type=word.";
  constexpr Index kNumBytes = 256;
  const Index num_fixed = Size(Tokenizer::kReservedPieces) + (is_word_model ? 0 : 1);  // Word mark.
  const Index least_plain = num_fixed + Size(units), least_with_bytes = num_fixed + kNumBytes + 1;
  if (options.byte_fallback) {
    if (options.vocab_size < least_with_bytes)
      JEBENA_ERROR << "--byte-fallback needs a --vocab-size of at least " << least_with_bytes
                   << ", but it is " << options.vocab_size << ".";
    const Index room = options.vocab_size - num_fixed - kNumBytes;
    if (room < Size(units)) {
      JEBENA_LOG << "The " << Size(units) - room << " rarest of " << Size(units)
                 << " characters are spelled in bytes.";
      units.resize(room);
    }
  } else if (options.vocab_size < least_plain) {
    JEBENA_ERROR << origin << " needs a --vocab-size of at least " << least_plain
                 << ", to give each " << (is_word_model ? "word" : "character")
                 << " a piece, but it is " << options.vocab_size << "."
                 << (!is_word_model && least_with_bytes < least_plain
                         ? " Or add --byte-fallback, which needs " +
                               NumberToText(least_with_bytes) + "."
                         : "");
  }
  return {units.begin(), units.end()};
}

// The text as SentencePiece's trainer takes it, with only the chosen units.
class TrainingText : public sentencepiece::SentenceIterator {
 public:
  TrainingText(const std::vector<std::string> &transcripts, const TokenizerOptions &options,
               const std::unordered_set<std::string> &chosen) {
    for (const std::string &transcript : transcripts) {
      bool starts_line = true;
      for (const std::string &word : SplitWords(transcript)) {
        std::vector<std::string> units = UnitsOf(word, options);
        const auto is_left_out = [&](const std::string &unit) {
          return chosen.count(unit) == 0 || unit == kLineSpoiler;
        };
        units.erase(std::remove_if(units.begin(), units.end(), is_left_out), units.end());
        if (units.empty()) continue;
        if (starts_line || Size(lines_.back()) > kLineBytes) lines_.emplace_back();
        starts_line = false;
        AddWord(units);
      }
    }
  }

  bool done() const override { return next_ == Size(lines_); }
  void Next() override { ++next_; }
  const std::string &value() const override { return lines_[next_]; }
  sentencepiece::util::Status status() const override { return {}; }

 private:
  void AddWord(const std::vector<std::string> &units) {
    if (!lines_.back().empty()) lines_.back() += ' ';
    for (const std::string &unit : units) {
      if (Size(lines_.back()) > 2 * kLineBytes) lines_.emplace_back();
      std::string &line = lines_.back();
      line += unit;
      // The trainer would not see the characters of a reserved piece within a word.
      for (const std::string_view reserved : Tokenizer::kReservedPieces) {
        if (EndsWith(line, reserved)) line.insert(line.size() - 1, " ");
      }
    }
  }

  std::vector<std::string> lines_;
  Index next_ = 0;
};

}  // namespace

void TokenizerOptions::Register(OptionSet *options) {
  options->RegisterChoice("model-type", &type, TypeNames(), "How words are cut into pieces");
  options->Register("vocab-size", &vocab_size, "Number of pieces, with <blk>, <sos/eos> and <unk>");
  options->Register("byte-fallback", &byte_fallback,
                    "Give 256 pieces to bytes, which spell any character that has no piece");
}

Tokenizer TrainTokenizer(const std::vector<std::string> &transcripts,
                         const TokenizerOptions &options, const std::string &origin) {
  const std::unordered_set<std::string> units =
      ChooseUnits(RankUnits(transcripts, options, origin), options, origin);
  TrainingText text(transcripts, options, units);
  if (text.done())
    JEBENA_ERROR << origin << " has no words. Each line should be an id and its words.";

  std::unordered_map<std::string, std::string> settings = {
      {"model_type", TypeNames()[static_cast<int>(options.type)].first},
      {"vocab_size", NumberToText(std::min(options.vocab_size, kMaxVocabSize))},
      {"hard_vocab_limit", "false"},
      {"character_coverage", "1"},
      {"normalization_rule_name", "identity"},
      {"max_sentence_length", "1073741824"},
      {"control_symbols", "<blk>,<sos/eos>"},
      {"unk_id", NumberToText(Size(Tokenizer::kReservedPieces) - 1)},
      {"bos_id", "-1"},
      {"eos_id", "-1"},
      {"num_threads", "1"},  // Sums, and so the pieces, depend on it.
      {"minloglevel", "2"}};
  if (options.byte_fallback) settings["byte_fallback"] = "true";
  if (units.count(kLineSpoiler) > 0) settings["user_defined_symbols"] = kLineSpoiler;
  std::string model;
  const auto status = sentencepiece::SentencePieceTrainer::Train(settings, &text, &model);
  if (!status.ok()) JEBENA_ERROR << origin << ": SentencePiece failed: " << status.ToString();

  Tokenizer tokenizer = Tokenizer::FromSerialized(model, "The new model");
  if (tokenizer.VocabSize() < options.vocab_size)
    JEBENA_WARN << origin << " gives only " << tokenizer.VocabSize()
                << " pieces, so --vocab-size=" << options.vocab_size << " is lowered to that.";
  return tokenizer;
}

}  // namespace jebena
