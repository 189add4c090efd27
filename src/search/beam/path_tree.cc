#include "search/beam/path_tree.h"

namespace jebena {

PathTree::Path PathTree::Extend(Path path, Index token, Index frame, float confidence,
                                Index duration) {
  nodes_.push_back({path, token, frame, Length(path) + 1, HashOf(path, token), confidence,
                    static_cast<int>(duration)});
  return Size(nodes_) - 1;
}

PathTree::Path PathTree::Confirm(Path path, float confidence) {
  Node node = nodes_[path];
  if (confidence <= node.confidence) return path;
  node.confidence = confidence;
  nodes_.push_back(node);
  return Size(nodes_) - 1;
}

PathTree::Path PathTree::Prefix(Path path, Index length) const {
  while (Length(path) > length) path = nodes_[path].parent;
  return path;
}

Hypothesis PathTree::Trace(Path path, Index num_skipped) const {
  Hypothesis result;
  for (; Length(path) > num_skipped; path = nodes_[path].parent)
    result.Add(nodes_[path].token, nodes_[path].frame, nodes_[path].confidence,
               nodes_[path].duration);
  result.Reverse();
  return result;
}

void PathTree::CollectGarbage(const std::vector<Path *> &paths, Index num_forgotten) {
  std::vector<bool> is_used(nodes_.size());
  for (const Path *path : paths) is_used[*path] = true;
  for (Path i = Size(nodes_) - 1; i > kEmpty; --i)
    if (is_used[i] && Length(nodes_[i].parent) > num_forgotten) is_used[nodes_[i].parent] = true;

  std::vector<Path> moved_to(nodes_.size(), kEmpty);
  num_collected_ = 1;
  for (Path i = kEmpty + 1; i < Size(nodes_); ++i) {
    if (!is_used[i]) continue;
    Node &node = nodes_[num_collected_] = nodes_[i];
    node.parent = moved_to[node.parent];
    moved_to[i] = num_collected_++;
  }
  nodes_.resize(num_collected_);
  for (Path *path : paths) *path = moved_to[*path];
}

}  // namespace jebena
