#include "train/init/transfer.h"

#include <algorithm>
#include <map>
#include <memory>
#include <numeric>
#include <utility>

#include "base/strings.h"
#include "model/heads/head_families.h"
#include "model/tensor_file.h"
#include "train/init/freeze.h"

namespace jebena {
namespace {

// old_rows: [old tokens + durations, dim].  fresh_rows, result: [new tokens + durations, dim].
std::vector<float> MatchRows(const std::vector<float> &old_rows, const TokenMatch &match, Index dim,
                             std::vector<float> fresh_rows) {
  const Index new_end = Size(match.old_ids) * dim;
  const Index old_end = Size(old_rows) - (Size(fresh_rows) - new_end), num_old = old_end / dim;
  std::copy(old_rows.begin() + old_end, old_rows.end(), fresh_rows.begin() + new_end);
  // Of the pieces that are text, if there are any.
  const Index first = std::min(Size(Tokenizer::kReservedPieces), num_old - 1);
  std::vector<double> mean(dim);
  for (Index i = first * dim; i < old_end; ++i)
    mean[i % dim] += old_rows[i] / static_cast<double>(num_old - first);
  constexpr float kFreshShare = 0.1f;  // So that the decoder can tell new pieces apart.
  for (Index i = 0; i < new_end; ++i) {
    const Index old_id = match.old_ids[i / dim];
    fresh_rows[i] = old_id >= 0 ? old_rows[old_id * dim + i % dim]
                                : static_cast<float>(mean[i % dim]) + kFreshShare * fresh_rows[i];
  }
  return fresh_rows;
}

// Whether a stored parameter serves the new network, and how.
struct Origin {
  SafetensorsReader file;
  NetworkConfig config;
  TokenMatch match;
  bool replaces_transducer;  // The two kinds of head share some names.

  bool Lacks(const std::string &name) const {
    return !file.Has(name) ||
           (replaces_transducer && (StartsWith(name, "decoder.") || StartsWith(name, "joiner.")));
  }
  bool HasAsItIs(const std::string &name) const {
    if (Lacks(name)) return false;
    std::vector<Index> same(config.vocab_size);
    std::iota(same.begin(), same.end(), 0);
    return !HasRowForEachToken(name) || match.old_ids == same;
  }
};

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

ParameterSource TransferredParameters(const FloatModel &initial, const Tokenizer &tokenizer,
                                      const TrainOptions &options) {
  const NetworkConfig &config = initial.model.network.config;
  const auto origin = std::make_shared<const Origin>(
      Origin{initial.file, config, TokenMatch(initial.model.tokenizer, tokenizer),
             !config.transducer.IsStateless() && options.objective.Has("pruned-transducer")});
  const FrozenParts frozen(options);

  ParameterSource source =
      [origin, frozen, fresh = FreshNetworkParameters(options.seed, options.blank_bias),
       has_warned = std::make_shared<bool>()](const ParameterRequest &request) {
        if (origin->HasAsItIs(request.name)) return StoredParameters(origin->file)(request);
        const bool is_new = origin->Lacks(request.name);
        if ((is_new || origin->match.NumNew() > 0) && frozen.Covers(request.name) &&
            !std::exchange(*has_warned, true))
          JEBENA_WARN << "--freeze covers " << request.name
                      << ", which has new values that will now never be trained.";
        if (is_new) return fresh(request);
        ParameterRequest old = request;
        old.shape[0] += origin->config.vocab_size - Size(origin->match.old_ids);
        return MatchRows(StoredParameters(origin->file)(old), origin->match,
                         NumElementsOf(request.shape) / request.shape[0], fresh(request));
      };
  // Frozen weights stay in the file. Integers serve only where no gradient passes through.
  source.constant = [origin, frozen](Device &device, const ParameterRequest &request) {
    if (!origin->HasAsItIs(request.name)) return Tensor();
    const SafetensorsReader &file = origin->file;
    if (file.Get(request.name).type != StoredType::kI8)
      return Tensor::Constant(device, request.shape, file.Map<float>(request.name));
    return frozen.IsInFirstLayers(request.name)
               ? MappedParameters(file, /*int8=*/true).constant(device, request)
               : Tensor();
  };
  return frozen.Apply(source);
}

}  // namespace jebena
