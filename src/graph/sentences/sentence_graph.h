#pragma once

#include "graph/decoding_graph.h"

namespace jebena {

// Any number of the grammar's sentences that have a word, with kSentenceEnd after each. Its only
// final state is its start. Words that write nothing get kUnwrittenWord.
Grammar RepeatedSentences(const Grammar &grammar);

// The graph of those. It takes each word in any letter case, with or without its punctuation, and
// numbers as numerals or in words. `dictionary` is null if the tokeniser spells the words.
//
// A word that cannot be spelled is an error if the grammar knows its place, and otherwise left out
// with a warning.
DecodingGraph MakeSentenceGraph(const Grammar &grammar, const Tokenizer &tokenizer,
                                const Lexicon *dictionary);

}  // namespace jebena
