#include "data/dir/utterance_list.h"

#include <algorithm>

#include "base/error.h"

namespace jebena {

Utterance UtteranceColumns::Get(Index row) const {
  JEBENA_CHECK(row >= 0 && row < count) << "There is no utterance " << row << ".";
  const auto or_id = [&](std::string_view name) {
    return std::string(name.empty() ? ids[row] : name);
  };
  const Cut cut = row < Size(cuts) ? cuts[row] : Cut();
  return {std::string(ids[row]),
          or_id(speakers[row]),
          std::string(texts[row]),
          std::string(locations[row]),
          cut.has_segment ? std::optional(cut.segment) : std::nullopt,
          or_id(recordings[row]),
          std::string(sides[row]),
          cut.channel,
          cut.may_be_extracted};
}

void UtteranceColumns::Set(Index row, const Utterance &utterance) {
  JEBENA_CHECK(row >= 0 && row <= count);
  const auto unless_id = [&](std::string_view name) {
    return name == utterance.id ? std::string_view() : name;
  };
  count = std::max(count, row + 1);
  ids.Set(row, utterance.id);
  speakers.Set(row, unless_id(utterance.speaker));
  texts.Set(row, utterance.text);
  locations.Set(row, utterance.location);
  recordings.Set(row, unless_id(utterance.recording));
  sides.Set(row, utterance.side);
  CutOf(row) = {utterance.segment.value_or(Segment()), utterance.channel,
                utterance.segment.has_value(), utterance.may_be_extracted};
}

UtteranceColumns::Cut &UtteranceColumns::CutOf(Index row) {
  if (row >= Size(cuts)) cuts.resize(row + 1);
  return cuts[row];
}

void UtteranceColumns::Keep(const std::vector<bool> &is_kept) {
  JEBENA_CHECK_EQ(Size(is_kept), count);
  for (StringColumn *column : {&ids, &texts, &locations, &sides, &speakers, &recordings})
    column->Keep(is_kept);
  KeepMarked(is_kept, &cuts);
  count = std::count(is_kept.begin(), is_kept.end(), true);
}

std::optional<Segment> UtteranceList::SegmentOf(Index u) const {
  if (u >= Size(columns_->cuts) || !columns_->cuts[u].has_segment) return std::nullopt;
  return columns_->cuts[u].segment;
}

}  // namespace jebena
