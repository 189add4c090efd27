#include "graph/sentences/jsgf_rules.h"

#include <cmath>
#include <utility>

#include "base/error.h"
#include "base/strings.h"

namespace jebena {
namespace {

class JsgfParser {
 public:
  JsgfParser(const std::vector<JsgfToken> &tokens, const std::string &origin)
      : next_(tokens.data()), origin_(origin) {}

  JsgfRules Parse() {
    if (Skip(Token::kWord, "grammar")) {
      grammar_name_ = Expect(Token::kWord, "the grammar's name");
      ExpectSign(";");
    }
    JsgfRules rules{{}, {Kind::kChoice, 1}};
    while (next_->kind != Token::kEnd) ParseRule(&rules);
    for (const auto &[name, line] : references_) {
      if (rules.by_name.count(name) == 0)
        JEBENA_ERROR << Place(line) << "There is no rule " << Quoted("<" + name + ">") << ".";
    }
    if (rules.root.parts.empty())
      JEBENA_ERROR << origin_ << " has no public rule. Put 'public' before each rule that is a "
                   << "whole sentence.";
    return rules;
  }

 private:
  using Token = JsgfToken::Kind;
  using Kind = JsgfExpansion::Kind;
  static constexpr Index kDeepestBrackets = 100;

  std::string Place(Index line) const { return origin_ + ":" + NumberToText(line) + ": "; }

  bool IsAt(Token kind, std::string_view text) const {
    return next_->kind == kind && next_->text == text;
  }
  bool Skip(Token kind, std::string_view text) {
    const bool is_there = IsAt(kind, text);
    if (is_there) ++next_;
    return is_there;
  }
  void Require(bool condition, const std::string &expected) const {
    if (condition) return;
    JEBENA_ERROR << Place(next_->line) << "Expected " << expected << ", but found "
                 << (next_->kind == Token::kEnd ? "the end of the file" : Quoted(next_->text))
                 << "." << (IsAt(Token::kSign, "=") ? " Does the rule before lack its ';'?" : "");
  }
  const std::string &Expect(Token kind, const std::string &expected) {
    Require(next_->kind == kind, expected);
    return next_++->text;
  }
  void ExpectSign(const char *sign) { Require(Skip(Token::kSign, sign), Quoted(sign)); }

  void ParseRule(JsgfRules *rules) {
    const Index line = next_->line;
    if (IsAt(Token::kWord, "import"))
      JEBENA_ERROR << Place(line) << "Imports are not read. Copy those rules into this file.";
    const bool is_public = Skip(Token::kWord, "public");
    const std::string name(Trim(Expect(Token::kRuleName, "a rule such as '<name> = words;'")));
    if (name == "NULL" || name == "VOID" || rules->by_name.count(name) > 0)
      JEBENA_ERROR << Place(line) << "The rule " << Quoted("<" + name + ">")
                   << " is defined already.";
    ExpectSign("=");
    rules->by_name.emplace(name, ParseChoice(0));
    ExpectSign(";");
    if (is_public) rules->root.parts.push_back({Kind::kReference, line, name});
  }

  JsgfExpansion ParseChoice(Index depth) {
    if (depth > kDeepestBrackets)
      JEBENA_ERROR << Place(next_->line) << "Brackets are nested more than " << kDeepestBrackets
                   << " deep, the limit.";
    JsgfExpansion choice{Kind::kChoice, next_->line};
    const bool has_weights = next_->kind == Token::kWeight;
    do {
      if (has_weights != (next_->kind == Token::kWeight))
        JEBENA_ERROR << Place(next_->line) << "Either all alternatives have a weight, or none.";
      const float weight = has_weights ? ParseWeight() : 1;
      choice.parts.push_back(ParseSequence(depth));
      choice.parts.back().weight = weight;
    } while (Skip(Token::kSign, "|"));
    return choice;
  }

  float ParseWeight() {
    std::string_view text = Trim(next_->text);
    if (EndsWith(text, "f")) text.remove_suffix(1);  // As Java writes a float.
    const float weight = ParseNumber<float>(text).value_or(-1);
    Require(weight >= 0 && std::isfinite(weight), "a weight of 0 or more, such as /2.5/");
    ++next_;
    return weight;
  }

  JsgfExpansion ParseSequence(Index depth) {
    JsgfExpansion sequence{Kind::kSequence, next_->line};
    do {
      sequence.parts.push_back(WithRepeat(ParseItem(depth)));
      for (; next_->kind == Token::kTag; ++next_)
        sequence.parts.push_back({Kind::kTag, next_->line, next_->text});
    } while (next_->kind == Token::kWord || next_->kind == Token::kQuoted ||
             next_->kind == Token::kRuleName || IsAt(Token::kSign, "(") || IsAt(Token::kSign, "["));
    return sequence;
  }

  static JsgfExpansion Around(Kind kind, JsgfExpansion inner) {
    JsgfExpansion outer{kind, inner.line};
    outer.parts.push_back(std::move(inner));
    return outer;
  }

  JsgfExpansion WithRepeat(JsgfExpansion item) {
    if (Skip(Token::kSign, "+")) return Around(Kind::kRepeat, std::move(item));
    if (Skip(Token::kSign, "*"))
      return Around(Kind::kOptional, Around(Kind::kRepeat, std::move(item)));
    return item;
  }

  JsgfExpansion ParseItem(Index depth) {
    const Index line = next_->line;
    if (next_->kind == Token::kWord || next_->kind == Token::kQuoted)
      return {Kind::kWords, line, next_++->text};
    if (const bool is_group = Skip(Token::kSign, "("); is_group || Skip(Token::kSign, "[")) {
      JsgfExpansion inner = ParseChoice(depth + 1);
      ExpectSign(is_group ? ")" : "]");
      return is_group ? std::move(inner) : Around(Kind::kOptional, std::move(inner));
    }
    const std::string name =
        WithoutOwnGrammar(Trim(Expect(Token::kRuleName, "a word, a rule or a bracket")));
    if (name == "NULL") return {Kind::kSequence, line};
    if (name == "VOID") return {Kind::kChoice, line};
    references_.emplace_back(name, line);
    return {Kind::kReference, line, name};
  }

  // In the grammar com.home.lights, <lights.room> and <com.home.lights.room> are <room>.
  std::string WithoutOwnGrammar(std::string_view name) const {
    const std::size_t dot = name.rfind('.');
    const bool is_own = dot != std::string_view::npos &&
                        EndsWith("." + grammar_name_, "." + std::string(name.substr(0, dot)));
    return std::string(is_own ? name.substr(dot + 1) : name);
  }

  const JsgfToken *next_;
  const std::string &origin_;
  std::string grammar_name_;
  std::vector<std::pair<std::string, Index>> references_;  // With their lines.
};

}  // namespace

JsgfRules ParseJsgfRules(const std::vector<JsgfToken> &tokens, const std::string &origin) {
  return JsgfParser(tokens, origin).Parse();
}

}  // namespace jebena
