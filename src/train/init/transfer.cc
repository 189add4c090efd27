#include "train/init/transfer.h"

#include <algorithm>
#include <map>
#include <memory>
#include <utility>

#include "base/strings.h"
#include "model/heads/head_families.h"
#include "model/tensor_file.h"
#include "train/init/freeze.h"

namespace jebena {
namespace {

// old_rows: [old tokens, dim].  fresh_rows, result: [new tokens, dim].
std::vector<float> MatchRows(const std::vector<float> &old_rows, const TokenMatch &match,
                             std::vector<float> fresh_rows) {
  const Index dim = Size(fresh_rows) / Size(match.old_ids), num_old = Size(old_rows) / dim;
  // Of the pieces that are text, if there are any.
  const Index first = std::min(Size(Tokenizer::kReservedPieces), num_old - 1);
  std::vector<double> mean(dim);
  for (Index i = first * dim; i < Size(old_rows); ++i)
    mean[i % dim] += old_rows[i] / static_cast<double>(num_old - first);
  constexpr float kFreshShare = 0.1f;  // So that the decoder can tell new pieces apart.
  for (Index i = 0; i < Size(fresh_rows); ++i) {
    const Index old_id = match.old_ids[i / dim];
    fresh_rows[i] = old_id >= 0 ? old_rows[old_id * dim + i % dim]
                                : static_cast<float>(mean[i % dim]) + kFreshShare * fresh_rows[i];
  }
  return fresh_rows;
}

}  // namespace

TokenMatch::TokenMatch(const Tokenizer &old_tokenizer, const Tokenizer &new_tokenizer) {
  std::map<std::string, Index> by_lowercase;
  for (Index id = 0; id < old_tokenizer.VocabSize(); ++id)
    by_lowercase.emplace(Lowercase(old_tokenizer.Piece(id)), id);
  for (Index id = 0; id < new_tokenizer.VocabSize(); ++id) {
    const std::string &piece = new_tokenizer.Piece(id);
    const auto similar = by_lowercase.find(Lowercase(piece));
    const Index same = old_tokenizer.PieceId(piece);
    old_ids.push_back(same >= 0 || similar == by_lowercase.end() ? same : similar->second);
  }
}

Index TokenMatch::NumNew() const { return std::count(old_ids.begin(), old_ids.end(), -1); }

ParameterSource TransferredParameters(const SafetensorsReader &file, TokenMatch match,
                                      ParameterSource fresh, std::string freeze) {
  return [file, match = std::move(match), fresh = std::move(fresh), freeze = std::move(freeze),
          has_warned = std::make_shared<bool>()](const ParameterRequest &request) {
    const bool is_by_token = HasRowForEachToken(request.name);
    const bool is_new = !file.Has(request.name);
    if ((is_new || (is_by_token && match.NumNew() > 0)) && IsFrozen(freeze, request.name) &&
        !std::exchange(*has_warned, true))
      JEBENA_WARN << "--freeze covers " << request.name
                  << ", which has new values that will now never be trained.";
    if (is_new) return fresh(request);
    if (!is_by_token) return StoredParameters(file)(request);
    return MatchRows(file.Read<float>(request.name), match, fresh(request));
  };
}

}  // namespace jebena
