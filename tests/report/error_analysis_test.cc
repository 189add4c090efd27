#include "report/error_analysis.h"

#include <gmock/gmock.h>

namespace jebena {
namespace {

std::string Listed(const std::vector<Confusion> &confusions) {
  std::string text;
  for (const auto &[pair, count] : confusions)
    text += pair.reference + ">" + pair.hypothesis + ":" + std::to_string(count) + " ";
  return text;
}

TEST(ErrorAnalysis, RanksUtterancesByErrorsAndConfusionsByCountOverTheWholeSet) {
  const std::vector<TextLine> references{{"a", "M OK"},   {"b", "B OK OK"}, {"c", "M OK M OK M"},
                                         {"d", "OK THE"}, {"e", ""},        {"f", "OK"},
                                         {"g", "Z OK"}};
  const std::vector<TextLine> hypotheses{{"a", "N OK"}, {"b", "D OK OK"}, {"c", "N OK N OK N"},
                                         {"d", "OK"},   {"e", "UM"},      {"f", "OK"},
                                         {"g", "C OK"}};
  const ErrorAnalysis analysis = AnalyseErrors(references, hypotheses, {ScoringUnit::kAuto, 2, 2});
  ASSERT_EQ(analysis.worst.size(), 2);
  EXPECT_EQ(analysis.worst[0].id, "c");
  EXPECT_EQ(analysis.worst[1].id, "e") << "Of those with one error, it has the fewest words.";
  EXPECT_EQ(Listed(analysis.substitutions), "M>N:4 B>D:1 ");
  EXPECT_EQ(Listed(analysis.deletions), "THE>:1 ");
  EXPECT_EQ(Listed(analysis.insertions), ">UM:1 ");
}

}  // namespace
}  // namespace jebena
