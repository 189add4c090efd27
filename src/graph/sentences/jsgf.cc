#include "graph/sentences/jsgf.h"

#include <algorithm>
#include <cmath>

#include "base/error.h"
#include "base/strings.h"
#include "graph/sentences/grammar_builder.h"
#include "graph/sentences/jsgf_rules.h"

namespace jebena {
namespace {

// Writes each rule out wherever it is used.
class JsgfExpander {
 public:
  JsgfExpander(const JsgfRules &rules, const std::string &origin)
      : rules_(rules), origin_(origin), builder_(origin) {}

  Grammar Build() {
    const Id start = builder_.AddState();
    builder_.SetFinal(Expand(rules_.root, start, {}));
    return builder_.Finish(start);
  }

 private:
  using Kind = JsgfExpansion::Kind;
  static constexpr Index kMaxSize = 2'000'000, kMaxDepth = 1000;

  struct OpenRule {
    const JsgfExpansion *reference;
    Id entry;
  };
  struct Position {
    Index depth = 0;
    Index first_ending = 0;  // Nothing follows in the open rules from this one on.
  };

  std::string Place(const JsgfExpansion &part) const {
    return origin_ + ":" + NumberToText(part.line);
  }

  // A long word counts for several.
  void Count(const JsgfExpansion &part, Index depth) {
    size_ += 1 + Size(part.text) / 16;
    if (size_ <= kMaxSize && depth <= kMaxDepth) return;
    const JsgfExpansion &outermost = open_.empty() ? part : *open_.front().reference;
    JEBENA_ERROR << Place(outermost) << ": With " << Quoted("<" + outermost.text + ">")
                 << " written out, the grammar has more than "
                 << (size_ > kMaxSize ? NumberToText(kMaxSize) + " parts"
                                      : NumberToText(kMaxDepth) + " levels")
                 << ", the limit. Use * or + for what repeats.";
  }

  // Returns the state after the part. It cannot be reached if the part has no end.
  Id Expand(const JsgfExpansion &part, Id from, Position position) {
    Count(part, ++position.depth);
    const Position inner{position.depth, Size(open_)};
    switch (part.kind) {
      case Kind::kWords:
        return builder_.AfterWords(from, part.text, Place(part));
      case Kind::kTag:
        return builder_.AfterTag(from, part.text);
      case Kind::kReference:
        return ExpandRule(part, from, position);
      case Kind::kSequence:
        for (const JsgfExpansion &item : part.parts)
          from = Expand(item, from, &item == &part.parts.back() ? position : inner);
        return from;
      case Kind::kChoice:
        return ExpandChoice(part, from, position);
      case Kind::kOptional: {
        const Id end = After(from);
        builder_.AddEpsilon(Expand(part.parts.front(), from, position), end);
        return end;
      }
      case Kind::kRepeat:
        break;
    }
    const Id entry = After(from), end = Expand(part.parts.front(), entry, inner);
    builder_.AddEpsilon(end, entry);
    return end;
  }

  // A new state, which other arcs may enter too.
  Id After(Id state) {
    const Id next = builder_.AddState();
    builder_.AddEpsilon(state, next);
    return next;
  }

  Id ExpandChoice(const JsgfExpansion &choice, Id from, const Position &position) {
    float largest = 0;
    for (const JsgfExpansion &part : choice.parts) largest = std::max(largest, part.weight);
    if (Size(choice.parts) == 1 && largest > 0) return Expand(choice.parts.front(), from, position);
    const Id end = builder_.AddState();
    for (const JsgfExpansion &part : choice.parts) {
      if (part.weight == 0) continue;
      const Id weighted = builder_.AfterCost(from, std::log(largest) - std::log(part.weight));
      builder_.AddEpsilon(Expand(part, weighted, position), end);
    }
    return end;
  }

  // A rule that ends in itself goes back to its entry.
  Id ExpandRule(const JsgfExpansion &reference, Id from, const Position &position) {
    const JsgfExpansion &rule = rules_.by_name.at(reference.text);
    for (Index i = 0; i < Size(open_); ++i) {
      if (open_[i].reference->text != reference.text) continue;
      if (i < position.first_ending)
        JEBENA_ERROR << Place(reference) << ": The rule " << Quoted("<" + reference.text + ">")
                     << " is used within itself, and not last. Put it last, or use * or +.";
      builder_.AddEpsilon(from, open_[i].entry);
      return builder_.AddState();
    }
    open_.push_back({&reference, After(from)});
    const Id end = Expand(rule, open_.back().entry, position);
    open_.pop_back();
    return end;
  }

  const JsgfRules &rules_;
  const std::string &origin_;
  GrammarBuilder builder_;
  std::vector<OpenRule> open_;  // The outermost first.
  Index size_ = 0;
};

}  // namespace

Grammar ReadJsgf(Input *input) {
  const JsgfTokens file = ReadJsgfTokens(input);
  const JsgfRules rules = ParseJsgfRules(file.tokens, input->Name());
  Grammar grammar = JsgfExpander(rules, input->Name()).Build();
  grammar.language = file.locale;
  return grammar;
}

}  // namespace jebena
