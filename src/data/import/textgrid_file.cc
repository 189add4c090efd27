#include "data/import/textgrid_file.h"

#include <algorithm>
#include <cmath>

#include "base/error.h"
#include "base/strings.h"

namespace jebena {
namespace {

// Praat reads only the numbers and the quoted texts, in their order. All else, such as "xmin =",
// "[1]" and what follows a "!", is comment. So the long and the short form are one.
class PraatValues {
 public:
  explicit PraatValues(SourceFile *file) : file_(file) {}

  std::string Text() {
    if (!Next() || !is_text_) Reject("a text in quotation marks");
    return value_;
  }

  double Number() {
    const double number = Next() && !is_text_ ? ParseNumber<double>(value_).value_or(NAN) : NAN;
    if (!std::isfinite(number)) Reject("a number");
    return number;
  }

  Index Count() {
    const Index count = Next() && !is_text_ ? ParseNumber<Index>(value_).value_or(-1) : -1;
    if (count < 0) Reject("a count");
    return count;
  }

  void ExpectEnd() {
    if (Next()) Reject("the end, by the sizes given above it");
  }

 private:
  [[noreturn]] void Reject(const char *expected) const {
    if (is_at_end_)
      JEBENA_ERROR << "The TextGrid is cut off where " << expected << " should follow.";
    JEBENA_ERROR << "Line " << file_->LineNumber() << " has " << Quoted(value_)
                 << " where a TextGrid has " << expected << ".";
  }

  bool Next() {
    while (true) {
      position_ = line_.find_first_not_of(" \t=", position_);
      if (position_ == std::string::npos || line_[position_] == '!') {
        position_ = 0;
        is_at_end_ = !file_->Next(&line_);
        if (is_at_end_) return false;
        continue;
      }
      is_text_ = line_[position_] == '"';
      if (is_text_) return ReadQuoted();
      const std::size_t end = std::min(line_.find_first_of(" \t=\"", position_), line_.size());
      value_ = line_.substr(position_, end - position_);
      position_ = end;
      if (value_.find_first_of("0123456789+-.") == 0) return true;
    }
  }

  // It may run over lines, and has a quotation mark as two.
  bool ReadQuoted() {
    value_.clear();
    for (++position_;; ++position_) {
      if (position_ >= line_.size()) {
        if (Size(value_) > kMaxLineSize || !file_->Next(&line_))
          JEBENA_ERROR << "The text " << Quoted(value_) << " has no closing quotation mark.";
        line_.insert(0, " ");
        position_ = 0;
      }
      if (line_[position_] == '"' && line_[++position_] != '"') break;
      value_ += line_[position_];
    }
    const std::string_view rest = Trim(std::string_view{line_}.substr(position_));
    if (!rest.empty() && !IsSpace(line_[position_]) && rest[0] != '!')
      JEBENA_ERROR << "Line " << file_->LineNumber() << " goes on after its text has closed. "
                   << "Within a text, write a quotation mark as \"\".";
    return true;
  }

  SourceFile *file_;
  std::string line_, value_;
  std::size_t position_ = 0;  // In line_.
  bool is_text_ = false, is_at_end_ = false;
};

}  // namespace

std::vector<TextGridTier> ParseTextGrid(SourceFile *file) {
  PraatValues values(file);
  if (!StartsWith(values.Text(), "ooTextFile") || values.Text() != "TextGrid")
    JEBENA_ERROR << "It is not a TextGrid as Praat's 'Save as text file' writes it.";
  const auto skip_range = [&] {
    values.Number();
    values.Number();
  };
  skip_range();
  std::vector<TextGridTier> tiers;
  for (Index num_tiers = values.Count(); num_tiers > 0; --num_tiers) {
    TextGridTier &tier = tiers.emplace_back();
    const std::string type = values.Text();
    tier.has_points = type == "TextTier";
    if (!tier.has_points && type != "IntervalTier")
      JEBENA_ERROR << "Line " << file->LineNumber() << " has " << Quoted(type)
                   << " where a TextGrid has the class of a tier.";
    tier.name = Trim(values.Text());
    skip_range();
    for (Index count = values.Count(); count > 0; --count) {
      TextGridTier::Interval &interval = tier.intervals.emplace_back();
      interval.start = values.Number();
      interval.end = tier.has_points ? interval.start : values.Number();
      interval.label = Trim(values.Text());
      interval.line = file->LineNumber();
    }
  }
  values.ExpectEnd();
  return tiers;
}

}  // namespace jebena
