#include "tensor/tape.h"

#include <algorithm>
#include <utility>

#include "device/profile.h"
#include "tensor/op_watcher.h"

namespace jebena {
namespace {

thread_local Tape *recording_tape = nullptr;

}  // namespace

Tape::Tape() : outer_(recording_tape) { recording_tape = this; }
Tape::~Tape() { recording_tape = outer_; }

void Tape::Backward() {
  JEBENA_CHECK(recording_tape == this);
  in_use_.Clear();
  recording_tape = nullptr;  // Backward functions may call ops, which must not record.
  for (; !entries_.empty(); entries_.pop_back()) {
    const OpScope scope(entries_.back().op, /*backward=*/true);
    entries_.back().step();
  }
  recording_tape = this;
}

void Tape::Record(std::function<void()> step) {
  JEBENA_CHECK(recording_tape);
  recording_tape->entries_.push_back({OpScope::Current(), std::move(step)});
  recording_tape->in_use_.ShrinkIdle();
}

TensorsInUse &Tape::InUse() {
  JEBENA_CHECK(recording_tape);
  return recording_tape->in_use_;
}

bool Tape::IsRecording() { return recording_tape != nullptr; }

PausedTape::PausedTape() : paused_(std::exchange(recording_tape, nullptr)) {}
PausedTape::~PausedTape() { recording_tape = paused_; }

bool NeedsBackward(std::initializer_list<Gradient> inputs) {
  return recording_tape != nullptr &&
         std::any_of(inputs.begin(), inputs.end(),
                     [](const Gradient &input) { return static_cast<bool>(input); });
}

Tensor WithBackward(const Tensor &output, std::initializer_list<Gradient> inputs,
                    std::function<void(Tensor)> backward) {
  if (!NeedsBackward(inputs)) return output;
  Tensor result = output.WithGradient();
  Tape::Record([gradient = result.Grad(), backward = std::move(backward)] {
    if (gradient.HasTerms()) backward(gradient.Take());
  });
  if (op_watcher != nullptr) (*op_watcher)(result, inputs);
  return result;
}

Tensor RecomputeLayer(const Tensor &x, std::function<Tensor(const Tensor &, bool)> layer) {
  if (!Tape::IsRecording()) return layer(x, false);
  Tensor y;
  {
    const Tape discarded;  // Without a tape, ops would round as in decoding.
    y = layer(x.Detached(), false).Detached().WithGradient();
  }
  Tape::Record([layer = std::move(layer), values = x.Detached(), dx = x.Grad(), dy = y.Grad()] {
    if (!dy.HasTerms()) return;
    Tape tape;
    const Tensor input = dx ? values.WithGradient() : values;
    layer(input, true).Grad().Add(dy.Take());
    tape.Backward();
    if (dx && input.Grad().HasTerms()) dx.Add(input.Grad().Take());
  });
  // What a watcher recorded within the layer went with its tape.
  if (op_watcher != nullptr) (*op_watcher)(y, {x.Grad()});
  return y;
}

void ChangeGradient(const Tensor &tensor, std::function<void(const Tensor &)> change) {
  if (!NeedsBackward({tensor.Grad()})) return;
  Tape::Record([gradient = tensor.Grad(), change = std::move(change)] {
    if (gradient.HasTerms()) change(gradient.Sum());
  });
}

}  // namespace jebena
