#include "graph/fst_text.h"

#include <algorithm>
#include <map>
#include <optional>

#include "base/error.h"
#include "base/line_reader.h"
#include "base/strings.h"

namespace jebena {
namespace {

class FstTextParser {
 public:
  FstTextParser(Input *input, const Symbols *symbols) : name_(input->Name()), symbols_(symbols) {
    LineReader reader(input);
    for (std::string text; reader.Next(&text);)
      lines_.push_back({SplitWords(text), reader.LineNumber()});
    input->Close();
    if (symbols != nullptr)
      for (const auto &[label, symbol] : symbols->by_label) labels_.emplace(symbol, label);
    words_.Add(kEpsilonSymbol);
    first_lines_.push_back(1);
  }

  Grammar Parse() {
    if (lines_.empty()) JEBENA_ERROR << name_ << " is empty.";
    const Index num_labels = IsAcceptor() ? 1 : 2;
    are_numbers_ = symbols_ != nullptr && LabelsAreNumbers(num_labels);
    for (const Line &line : lines_) {
      line_ = &line;
      const Index count = Size(line.fields);
      const Id from = State(0);
      if (count <= 2) {
        builder_.SetFinal(from, Cost(1));
        continue;
      }
      if (count > 3 + num_labels)
        JEBENA_ERROR << Place() << ": The line has " << count << " fields, but an arc has at most "
                     << (num_labels == 1 ? "4 where other lines have 3." : "5.");
      builder_.AddArc(from, {Label(2), Label(1 + num_labels), Cost(2 + num_labels), State(1)});
    }
    const Symbols words = Symbols::FromList(name_, words_.Words());
    Grammar grammar = Grammar::FromFst({builder_.Finish(0), {}, {}}, &words, name_);
    for (const std::string &word : grammar.inputs)
      grammar.places.push_back(name_ + ":" + NumberToText(first_lines_[words_.Find(word)]));
    return grammar;
  }

 private:
  struct Line {
    std::vector<std::string> fields;
    Index number;
  };

  std::string Place() const { return name_ + ":" + NumberToText(line_->number); }

  // Four fields may be either kind. A whole number there is sooner a word to write than a cost.
  bool IsAcceptor() const {
    bool has_cost = false, has_output = false;
    for (const auto &[fields, number] : lines_) {
      if (Size(fields) == 3) return true;
      if (Size(fields) < 4) continue;
      has_output |= Size(fields) > 4 || !ParseNumber<float>(fields[3]);
      has_cost |= fields[3].find('.') != std::string::npos;
    }
    return has_cost && !has_output;
  }

  // As fstprint writes them when it has no table.
  bool LabelsAreNumbers(Index num_labels) const {
    bool are_all_symbols = true;
    for (const Line &line : lines_) {
      for (Index i = 2; i < std::min(Size(line.fields), 2 + num_labels); ++i) {
        if (!ParseNumber<int>(line.fields[i])) return false;
        are_all_symbols &= labels_.count(line.fields[i]) > 0;
      }
    }
    return !are_all_symbols;
  }

  Id State(Index field) {
    const Index number = ParseNumber<Index>(line_->fields[field]).value_or(-1);
    if (number < 0)
      JEBENA_ERROR << Place() << ": Expected the number of a state, but found "
                   << Quoted(line_->fields[field]) << ". --grammar takes an FST; there are also "
                   << "--phrases, --jsgf and --lm.";
    const auto [entry, is_new] = states_.try_emplace(number);
    if (is_new) entry->second = builder_.AddState();
    return entry->second;
  }

  Id Label(Index field) {
    std::string word = line_->fields[field];
    if (symbols_ != nullptr) {
      const auto named = labels_.find(word);
      const auto found =
          symbols_->by_label.find(are_numbers_             ? ParseNumber<int>(word).value_or(kNoId)
                                  : named != labels_.end() ? named->second
                                                           : kNoId);
      if (found == symbols_->by_label.end())
        JEBENA_ERROR << Place() << ": " << Quoted(word) << " is not in " << symbols_->name << ".";
      if (found->first == kEpsilon) return kEpsilon;
      word = found->second;
    }
    if (word == "<epsilon>") return kEpsilon;
    const Id label = words_.Add(word);
    if (label == Size(first_lines_)) first_lines_.push_back(line_->number);
    return label;
  }

  float Cost(Index field) const {
    if (field >= Size(line_->fields)) return 0;
    const std::optional<float> cost = ParseNumber<float>(line_->fields[field]);
    if (!cost || !(*cost > -1e20f))
      JEBENA_ERROR << Place() << ": Expected a cost, but found " << Quoted(line_->fields[field])
                   << ". Either all arcs have an output, or none.";
    return cost.value_or(0);
  }

  std::string name_;
  const Symbols *symbols_;
  std::map<std::string, Id> labels_;  // Of the symbols.
  bool are_numbers_ = false;
  std::vector<Line> lines_;
  const Line *line_ = nullptr;
  GraphBuilder builder_;
  std::map<Index, Id> states_;  // By their numbers in the file.
  Vocabulary words_;
  std::vector<Index> first_lines_;  // By word.
};

}  // namespace

Grammar ReadFstText(Input *input, const Symbols *symbols) {
  return FstTextParser(input, symbols).Parse();
}

}  // namespace jebena
