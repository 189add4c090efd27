#pragma once

#include <functional>
#include <initializer_list>
#include <vector>

#include "tensor/saved.h"
#include "tensor/tensor.h"

namespace jebena {

// While a tape exists, the ops that its thread runs record their backward functions on it.
class Tape {
 public:
  Tape();
  ~Tape();
  Tape(const Tape &) = delete;
  Tape &operator=(const Tape &) = delete;

  // Runs the records, last first, freeing what each held as it goes. Before it, give the results
  // their gradients: loss.Grad().Add(weights). After it, the parameters hold theirs.
  void Backward();

  // Whether this thread has a tape.
  static bool IsRecording();
  // Appends to the thread's tape, which must exist.
  static void Record(std::function<void()> step);
  // Of the thread's tape, for saved.h.
  static TensorsInUse &InUse();

 private:
  struct Entry {
    const char *op;
    std::function<void()> step;
  };
  std::vector<Entry> entries_;
  TensorsInUse in_use_;
  Tape *outer_;
};

// While one exists, the thread has no tape, so its ops run as in decoding.
class PausedTape {
 public:
  PausedTape();
  ~PausedTape();
  PausedTape(const PausedTape &) = delete;
  PausedTape &operator=(const PausedTape &) = delete;

 private:
  Tape *paused_;
};

// Whether a tape is recording and one of the tensors takes a gradient.
bool NeedsBackward(std::initializer_list<Gradient> inputs);

// Returns `output`, and if NeedsBackward(inputs), arranges for backward(dy) to be called with its
// gradient, unless it has none. `backward` adds to the inputs' gradients. It must not change dy in
// place except through Writable(std::move(dy)).
Tensor WithBackward(const Tensor &output, std::initializer_list<Gradient> inputs,
                    std::function<void(Tensor dy)> backward);

// layer(x, false), of which the tape keeps only x. The backward pass calls layer(x, true), which
// must give the same, and runs its ops' backward functions at once. `layer` captures by value, and
// takes no other tensor with a gradient but parameters.
Tensor RecomputeLayer(const Tensor &x, std::function<Tensor(const Tensor &, bool is_again)> layer);

// Arranges for change(g) to alter, in place, the gradient that `tensor` gets from its later uses.
void ChangeGradient(const Tensor &tensor, std::function<void(const Tensor &g)> change);

}  // namespace jebena
