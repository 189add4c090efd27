#include "optim/model_average.h"

#include "device/launch.h"
#include "device/profile.h"
#include "optim/restore_state.h"

namespace jebena {

namespace kernels {

struct AddSnapshot {
  double *mean;
  const float *values;
  double weight;
  JEBENA_KERNEL(Index i) { mean[i] += weight * (values[i] - mean[i]); }
};

struct RoundMean {
  float *result;
  const double *mean;
  JEBENA_KERNEL(Index i) { result[i] = static_cast<float>(mean[i]); }
};

}  // namespace kernels

ModelAverage::ModelAverage(std::vector<NamedTensor> parameters)
    : parameters_(std::move(parameters)) {
  JEBENA_CHECK(!parameters_.empty());
  for (const auto &[name, tensor] : parameters_)
    means_.push_back(Tensor::Zeros(tensor.GetDevice(), tensor.GetShape(), ElementType::kFloat64));
}

void ModelAverage::Add() {
  const OpScope scope("ModelAverage");
  ++count_;
  for (Index i = 0; i < Size(means_); ++i)
    LaunchPerElement(
        means_[i].GetDevice(), means_[i].NumElements(),
        kernels::AddSnapshot{means_[i].Data<double>(), parameters_[i].tensor.Data(), 1.0 / count_});
}

void ModelAverage::Clear() {
  if (count_ == 0) return;
  count_ = 0;
  for (const Tensor &mean : means_)
    mean.GetDevice().Clear(mean.Data<double>(), mean.NumElements() * Index{sizeof(double)});
}

void ModelAverage::WriteMean(const std::vector<NamedTensor> &targets) const {
  const OpScope scope("ModelAverage");
  JEBENA_CHECK(count_ > 0) << "There is no snapshot to average.";
  JEBENA_CHECK_EQ(Size(targets), Size(means_));
  for (Index i = 0; i < Size(means_); ++i) {
    const NamedTensor &target = targets[i];
    JEBENA_CHECK(target.name == parameters_[i].name &&
                 target.tensor.GetShape() == means_[i].GetShape())
        << target.name << " stands for " << parameters_[i].name << ".";
    LaunchPerElement(means_[i].GetDevice(), means_[i].NumElements(),
                     kernels::RoundMean{target.tensor.Data(), means_[i].Data<double>()});
  }
}

std::vector<NamedTensor> ModelAverage::State() const {
  std::vector<NamedTensor> state{CountAsState(means_.front().GetDevice(), "num_snapshots", count_)};
  for (Index i = 0; i < Size(means_); ++i)
    state.push_back({parameters_[i].name + ".mean", means_[i]});
  return state;
}

void ModelAverage::Restore(const std::vector<NamedTensor> &state) {
  const std::vector<NamedTensor> own = State();
  RestoreState(state, own);
  count_ = CountFromState(own.front());
}

}  // namespace jebena
