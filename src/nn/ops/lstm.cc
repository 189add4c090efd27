#include "nn/ops/lstm.h"

#include "device/launch.h"
#include "device/profile.h"
#include "nn/ops/linear.h"
#include "tensor/tape.h"

namespace jebena {
namespace kernels {

// What the backward pass needs of a row, in blocks of `dim` values.
enum LstmRecord : Index {
  kInputGate,
  kForgetGate,
  kCandidate,
  kOutputGate,
  kCellBefore,
  kNumLstmRecords
};

// Step t of each utterance.
struct AdvanceLstm {
  Boundaries rows;
  Index t, dim;
  View inputs, recurrent, hidden, y;
  float *cells;
  float *records;      // [rows, kNumLstmRecords, dim]; null outside training, as is the next.
  View hidden_before;  // [rows, dim]

  JEBENA_KERNEL(Index u) {
    if (t >= rows.Length(u)) return;
    const Index row = rows.Begin(u) + t;
    const auto *a = lanes.Row(inputs, row), *b = lanes.Row(recurrent, u);
    auto *h = lanes.Row(hidden, u), *out = lanes.Row(y, row);
    float *cell = cells + u * dim;
    const auto gate = [&](Index block, Index c) {
      return Sigmoid(a[block * dim + c] + b[block * dim + c]);
    };
    const auto candidate = [&](Index c) {
      return Tanh(a[kCandidate * dim + c] + b[kCandidate * dim + c]);
    };
    if (records != nullptr) {
      float *record = records + row * kNumLstmRecords * dim;
      lanes.For(dim, [&](Index c) {
        record[kInputGate * dim + c] = gate(kInputGate, c);
        record[kForgetGate * dim + c] = gate(kForgetGate, c);
        record[kCandidate * dim + c] = candidate(c);
        record[kOutputGate * dim + c] = gate(kOutputGate, c);
        record[kCellBefore * dim + c] = cell[c];
        lanes.Row(hidden_before, row)[c] = h[c];
      });
    }
    lanes.For(dim, [&](Index c) {
      cell[c] = gate(kForgetGate, c) * cell[c] + gate(kInputGate, c) * candidate(c);
      h[c] = gate(kOutputGate, c) * Tanh(cell[c]);
      out[c] = h[c];
    });
  }
};

struct AdvanceLstmBackward {
  Boundaries rows;
  Index t, dim;
  const float *records;
  View dy, d_hidden;  // The second is what step t + 1 passes back, like d_cells.
  float *d_cells;
  View d_inputs, d_recurrent;  // The same values, by row and by utterance.

  JEBENA_KERNEL(Index u) {
    auto *d_gates = lanes.Row(d_recurrent, u);
    if (t >= rows.Length(u)) return lanes.For(4 * dim, [&](Index c) { d_gates[c] = 0.0f; });
    const Index row = rows.Begin(u) + t;
    const float *record = records + row * kNumLstmRecords * dim;
    float *d_cell = d_cells + u * dim;
    lanes.For(dim, [&](Index c) {
      const float i = record[kInputGate * dim + c], f = record[kForgetGate * dim + c];
      const float g = record[kCandidate * dim + c], o = record[kOutputGate * dim + c];
      const float before = record[kCellBefore * dim + c], squashed = Tanh(f * before + i * g);
      const float dh = lanes.Row(dy, row)[c] + lanes.Row(d_hidden, u)[c];
      const float dc = d_cell[c] + dh * o * (1 - squashed * squashed);
      d_gates[kInputGate * dim + c] = dc * g * i * (1 - i);
      d_gates[kForgetGate * dim + c] = dc * before * f * (1 - f);
      d_gates[kCandidate * dim + c] = dc * i * (1 - g * g);
      d_gates[kOutputGate * dim + c] = dh * squashed * o * (1 - o);
      d_cell[c] = dc * f;
    });
    lanes.For(4 * dim, [&](Index c) { lanes.Row(d_inputs, row)[c] = d_gates[c]; });
  }
};

}  // namespace kernels

namespace {

LstmState ZeroLstmState(const Layout &layout, Index dim) {
  Device &device = layout.GetDevice();
  const Shape shape{layout.NumUtterances(), dim};
  return {Tensor::Zeros(device, shape, device.ActivationType()), Tensor::Zeros(device, shape)};
}

}  // namespace

Tensor Lstm(const Tensor &inputs, const Tensor &weight, const LstmState *state) {
  const OpScope scope("Lstm");
  Device &device = inputs.GetDevice();
  const Layout &layout = inputs.GetLayout();
  const Index dim = weight.NumCols(), num_utterances = layout.NumUtterances();
  JEBENA_CHECK(weight.NumRows() == 4 * dim && inputs.NumCols() == 4 * dim);
  const LstmState now = state != nullptr ? *state : ZeroLstmState(layout, dim);
  const Tensor y = Tensor::EmptyLike(inputs, dim), rounded = weight.InActivationType();
  Tensor records, hidden_before;
  if (NeedsBackward({inputs.Grad(), weight.Grad()})) {
    records = Tensor::Empty(device, {y.NumRows(), kernels::kNumLstmRecords, dim});
    hidden_before = Tensor::EmptyLike(y);
  }
  for (Index t = 0; t < layout.MaxLength(); ++t) {
    const Tensor recurrent = Linear(now.hidden, rounded);
    Launch(device, num_utterances, 16 * dim,
           kernels::AdvanceLstm{layout.OnDevice(), t, dim, inputs.GetView(), recurrent.GetView(),
                                now.hidden.GetView(), y.GetView(), now.cell.Data(),
                                records ? records.Data() : nullptr, hidden_before.GetView()});
  }

  const Gradient input_gradient = inputs.Grad();
  return WithBackward(y, {input_gradient, weight.Grad()}, [=](const Tensor &dy) {
    const LstmState d_state = ZeroLstmState(layout, dim);
    const Tensor d_recurrent = Tensor::EmptyLike(d_state.hidden, 4 * dim);
    Tensor d_inputs = Tensor::EmptyLike(dy, 4 * dim);
    for (Index t = layout.MaxLength() - 1; t >= 0; --t) {
      Launch(dy.GetDevice(), num_utterances, 16 * dim,
             kernels::AdvanceLstmBackward{layout.OnDevice(), t, dim, records.Data(), dy.GetView(),
                                          d_state.hidden.GetView(), d_state.cell.Data(),
                                          d_inputs.GetView(), d_recurrent.GetView()});
      dy.GetDevice().Multiply(
          {d_recurrent.AsMatrix(), rounded.AsMatrix(), d_state.hidden.AsMatrix()});
    }
    if (weight.Grad())
      weight.Grad().AddProduct(d_inputs.AsMatrix().Transposed(), hidden_before.AsMatrix());
    input_gradient.Add(std::move(d_inputs));
  });
}

}  // namespace jebena
