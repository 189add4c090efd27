"""PyTorch's side of training and of the loss.

Usage: pytorch_worker.py train|loss MODEL BATCH PRECISION, where bf16 trains under autocast.
"""

import copy
import sys
from typing import Any

import fast_rnnt
import icefall_modules
import torch
from layouts import use_channels_last
from network import Network, lengths_of
from safetensors.torch import load_file
from serving import serve
from torch import Tensor
from torch.nn import functional

# Jebena's defaults.
LOSS_WEIGHTS = {"simple loss": 0.5, "pruned loss": 1.0, "CTC loss": 0.2}
PRUNE_RANGE = 5
LM_SCALE = 0.25
LEARNING_RATE = 1e-4
PYTORCH = f"PyTorch {torch.__version__}"


def widened(x: Tensor) -> Tensor:
    """Losses are never taken in bf16."""
    return x.float() if x.dtype == torch.bfloat16 else x


def compute_losses(heads: Any, encoded: Tensor, tokens: Tensor) -> dict[str, Tensor]:
    frames, labels = lengths_of(encoded), lengths_of(tokens)
    boundary = functional.pad(torch.stack([labels, frames], dim=1), (2, 0))
    lattice = {"symbols": tokens, "termination_symbol": 0, "boundary": boundary, "reduction": "sum"}
    decoded = heads.decoder(functional.pad(tokens, (1, 0)))
    lm, am = heads.simple_lm_proj(decoded), heads.simple_am_proj(encoded)
    with torch.autocast("cpu", enabled=False):
        simple, occupancies = fast_rnnt.rnnt_loss_smoothed(
            widened(lm),
            widened(am),
            lm_only_scale=LM_SCALE,
            am_only_scale=0.0,
            return_grad=True,
            **lattice,
        )
    windows = fast_rnnt.get_rnnt_prune_ranges(*occupancies, boundary, PRUNE_RANGE)
    joiner = heads.joiner
    pairs = fast_rnnt.do_rnnt_pruning(
        joiner.encoder_proj(encoded), joiner.decoder_proj(decoded), windows
    )
    logits = widened(joiner(*pairs, project_input=False))
    losses = {
        "simple loss": simple,
        "pruned loss": fast_rnnt.rnnt_loss_pruned(logits, ranges=windows, **lattice),
    }
    if hasattr(heads, "ctc_output"):
        log_probs = widened(heads.ctc_output(encoded)).log_softmax(-1).transpose(0, 1)
        losses["CTC loss"] = functional.ctc_loss(log_probs, tokens, frames, labels, reduction="sum")
    return losses


def backward(losses: dict[str, Tensor]) -> None:
    total = torch.stack([LOSS_WEIGHTS[name] * loss for name, loss in losses.items()]).sum()
    if not total.isfinite():
        sys.exit("The loss is not finite.")
    total.backward()


def as_arrays(tensors: dict[str, Tensor]) -> dict[str, Any]:
    return {name: tensor.detach().float().numpy() for name, tensor in tensors.items()}


def serve_training(network: Network, features: Tensor, tokens: Tensor, bf16: bool) -> None:
    use_channels_last(network)
    if network.is_conformer:
        optimizer = torch.optim.Adam(
            network.parameters(), LEARNING_RATE, (0.9, 0.98), weight_decay=1e-6, fused=True
        )
    else:
        optimizer = icefall_modules.load("zipformer", "optim").ScaledAdam(
            network.named_parameters(), lr=LEARNING_RATE, clipping_scale=2.0
        )

    def step() -> None:
        # Around both passes, since icefall's own backward functions restore only CUDA's autocast.
        with torch.autocast("cpu", torch.bfloat16, enabled=bf16):
            backward(compute_losses(network.parts, network(features, lengths_of(features)), tokens))
        if network.is_conformer:
            torch.nn.utils.clip_grad_norm_(network.parameters(), 5.0, foreach=True)
        optimizer.step()
        optimizer.zero_grad()

    def check() -> dict[str, Any]:
        network.eval()
        with torch.no_grad():
            encoded = network(features, lengths_of(features))
            losses = compute_losses(network.parts, encoded, tokens)
        network.train()
        return as_arrays({"encoder output": encoded, **losses})

    serve(PYTORCH, network.num_parameters(), step, check)


def serve_loss(network: Network, encoded: Tensor, tokens: Tensor) -> None:
    network.eval()

    def run(heads: Any, values: Tensor) -> dict[str, Tensor]:
        heads.zero_grad()
        values = values.detach().requires_grad_()
        losses = compute_losses(heads, values, tokens)
        backward(losses)
        return {**losses, "gradient": values.grad}

    # In float32, fast_rnnt's rounding moves a prune window where two nearly tie.
    def check() -> dict[str, Any]:
        return as_arrays(run(copy.deepcopy(network.parts).double(), encoded.double()))

    name = f"fast_rnnt {fast_rnnt.__version__}"
    serve(name, network.num_parameters(), lambda: run(network.parts, encoded), check)


def main(work: str, model: str, batch_file: str, precision: str) -> None:
    # Threads take the setting from the one that starts them.
    torch.set_flush_denormal(True)
    batch = load_file(batch_file)
    if work == "train":
        serve_training(Network(model), batch["inputs"], batch["tokens"], precision == "bf16")
    else:
        serve_loss(Network(model), batch["inputs"], batch["tokens"])


if __name__ == "__main__":
    main(*sys.argv[1:])
