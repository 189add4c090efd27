#include "search/bias/hotwords.h"

#include "text/match_key.h"

namespace jebena {

Hotwords::Hotwords(const std::vector<Phrase> &phrases, UnitKeys unit_keys)
    : unit_keys_(std::move(unit_keys)) {
  AddChild(kNoId, 0);
  AddChild(kNothing, kKeyBoundary);
  std::vector<std::vector<Match>> by_depth;
  for (const auto &[key, boost, num_tokens] : phrases) {
    largest_boost_ = std::max(largest_boost_, boost);
    const float reward = boost * static_cast<float>(num_tokens);
    const Index last_letter = Size(key) - (key.back() == kKeyBoundary ? 2 : 1);
    by_depth.resize(std::max(by_depth.size(), key.size()));
    Match match = kNothing;
    for (Index i = 0; i < Size(key); ++i) {
      const Match child = Child(match, key[i]);
      match = child != kNoId ? child : by_depth[i].emplace_back(AddChild(match, key[i]));
      float &lookahead = nodes_[match].lookahead;
      if (i < last_letter) lookahead = std::max(lookahead, reward * i / last_letter);
    }
    nodes_[match].reward = reward;
  }

  for (const std::vector<Match> &level : by_depth) {
    for (const Match match : level) {
      Node &node = nodes_[match];
      if (node.parent != kNothing)
        node.failure_link = Next(nodes_[node.parent].failure_link, node.byte);
      node.reward += nodes_[node.failure_link].reward;
      node.lookahead = std::max(node.lookahead, nodes_[node.failure_link].lookahead);
    }
  }
  for (Match match = kNothing; match < Size(nodes_); ++match) {
    if (nodes_[match].byte != kKeyBoundary)
      nodes_[match].pending = nodes_[Next(match, kKeyBoundary)].reward;
  }
}

Hotwords::Match Hotwords::Child(Match match, char byte) const {
  return index_.Find(PairKey(match, byte),
                     [&](Id i) { return nodes_[i].parent == match && nodes_[i].byte == byte; });
}

Hotwords::Match Hotwords::AddChild(Match match, char byte) {
  nodes_.push_back({match, byte});
  index_.Append([&](Id i) { return PairKey(nodes_[i].parent, nodes_[i].byte); });
  return NextId(Size(nodes_) - 1, "letters of hotwords");
}

Hotwords::Match Hotwords::Next(Match match, char byte) const {
  for (;; match = nodes_[match].failure_link) {
    if (const Match child = Child(match, byte); child != kNoId) return child;
    if (match == kNothing) return kNothing;
  }
}

float Hotwords::Advance(Match *match, Index unit) const {
  float change = -nodes_[*match].pending;
  for (const char byte : (*unit_keys_)[unit]) {
    if (byte == kKeyBoundary && nodes_[*match].byte == kKeyBoundary) continue;
    *match = Next(*match, byte);
    change += nodes_[*match].reward;
  }
  return change + nodes_[*match].pending;
}

}  // namespace jebena
