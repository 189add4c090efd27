#include "graph/arpa_to_fst.h"

#include <unordered_map>

#include "base/error.h"
#include "base/option_set.h"
#include "base/strings.h"
#include "graph/ngram_graph.h"
#include "graph/openfst.h"

namespace jebena {
namespace {

// A symbol table that is looked up by symbol, and grows.
class Labeller {
 public:
  explicit Labeller(Symbols symbols) : symbols_(std::move(symbols)) {
    for (const auto &[label, symbol] : symbols_.by_label) labels_.emplace(symbol, label);
  }

  bool Has(std::string_view symbol) const { return labels_.count(std::string(symbol)) > 0; }
  Id Add(const std::string &symbol) {
    if (Has(symbol)) return labels_[symbol];
    const Id label = NextId(Index{symbols_.by_label.rbegin()->first} + 1, "symbols");
    symbols_.by_label.emplace(label, symbol);
    return labels_[symbol] = label;
  }
  const Symbols &Table() const { return symbols_; }

 private:
  Symbols symbols_;
  std::unordered_map<std::string, Id> labels_;
};

}  // namespace

void ArpaToFstOptions::Register(OptionSet *options) {
  options->Register("bos-symbol", &arpa.start_word, "The word that begins a sentence");
  options->Register("eos-symbol", &arpa.end_word, "The word that ends a sentence");
  options->Register("disambig-symbol", &disambig_symbol,
                    "What back-off arcs read, such as #0. With it, <s> and </s> get no arcs");
  options->Register("read-symbol-table", &read_symbol_table,
                    "Label words by this table, and skip the n-grams of other words");
  options->Register("write-symbol-table", &write_symbol_table, "Write the symbol table here");
  options->Register("keep-symbols", &keep_symbols,
                    "Store the symbol table in the FST; done anyway if none is read or written");
  options->Register("ilabel-sort", &ilabel_sort,
                    "Accepted for Kaldi's scripts: arcs are always sorted by input label");
  options->Register("max-arpa-warnings", &arpa.max_warnings,
                    "Skipped n-grams to warn of; -1 for all");
}

void ConvertArpaToFst(const std::string &arpa_name, const std::string &fst_name,
                      const ArpaToFstOptions &options) {
  const bool reads_table = !options.read_symbol_table.empty();
  Labeller labeller(reads_table ? Symbols::Read(options.read_symbol_table)
                                : Symbols::FromList("words", {std::string(kEpsilonSymbol)}));
  NgramLabels labels;
  labels.has_sentence_arcs = options.disambig_symbol.empty();
  if (!labels.has_sentence_arcs) {
    if (reads_table && !labeller.Has(options.disambig_symbol))
      JEBENA_ERROR << options.read_symbol_table << " lacks the --disambig-symbol "
                   << Quoted(options.disambig_symbol) << ".";
    labels.backoff = labeller.Add(options.disambig_symbol);
  }
  const Id start_label = labeller.Add(options.arpa.start_word);
  const Id end_label = labeller.Add(options.arpa.end_word);

  ArpaOptions arpa = options.arpa;
  if (reads_table) arpa.is_known = [&](std::string_view word) { return labeller.Has(word); };
  const NgramModel model = ReadArpa(arpa_name, arpa);
  if (reads_table && model.Words().size() == 2)
    JEBENA_ERROR << "No word of " << model.Origin() << " is in " << options.read_symbol_table
                 << ". Do they differ in letter case?";
  for (const std::string &word : model.Words().Words()) {
    const Id label = word == kSentenceStart ? start_label
                     : word == kSentenceEnd ? end_label
                                            : labeller.Add(word);
    if (label == kEpsilon || label == labels.backoff)
      JEBENA_ERROR << model.Origin() << " has the word " << Quoted(word)
                   << ", whose label is kept for epsilon or for back-off arcs.";
    labels.words.push_back(label);
  }

  const bool writes_table = !options.write_symbol_table.empty();
  const Symbols *kept =
      options.keep_symbols || !(reads_table || writes_table) ? &labeller.Table() : nullptr;
  Output fst(fst_name, FileKind::kFst);
  WriteFst(NgramGraph(model, labels), kept, kept, &fst);
  fst.Finish();
  if (writes_table) {
    Output table(options.write_symbol_table, FileKind::kSymbols);
    labeller.Table().Write(&table);
    table.Close();
  }
  fst.Close();
}

}  // namespace jebena
