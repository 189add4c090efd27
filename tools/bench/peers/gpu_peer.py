"""PyTorch's side of gpu-check, on random data of equal lengths.

Usage: gpu_peer.py DEVICE PRECISION UTTERANCES FRAMES STEPS zipformer MODEL TOKENS
       gpu_peer.py DEVICE PRECISION UTTERANCES FRAMES STEPS parakeet LAYERS DIM CHANNELS
"""

import statistics
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional


@dataclass
class Workload:
    device: str
    bf16: bool
    utterances: int
    frames: int
    steps: int

    def features(self, bins: int) -> Tensor:
        return torch.randn(self.utterances, self.frames, bins, device=self.device)

    def time(self, step: Callable[[], object]) -> None:
        warm_up, seconds = 3, []
        for _ in range(warm_up + self.steps):
            start = time.perf_counter()
            step()
            if self.device == "cuda":
                torch.cuda.synchronize()
            seconds.append(time.perf_counter() - start)
        median = statistics.median(seconds[warm_up:])
        rate = self.utterances * self.frames / 100 / median
        print(f"PyTorch {torch.__version__}: {median:.4f} s, the median of {self.steps}")
        print(f"throughput: {rate:.1f} audio-seconds per second")


def swoosh_and_slope(x: Tensor, shift: float, offset: float) -> tuple[Tensor, Tensor]:
    z = x.float()
    value = functional.softplus(z - shift) - 0.08 * z - offset
    return value.to(x.dtype), (torch.sigmoid(z - shift) - 0.08).to(x.dtype)


def train_zipformer(work: Workload, model: str, num_tokens: str) -> None:
    """With CTC, since the pruned loss needs k2. torch.compile fuses Swoosh, as k2 would."""
    import icefall_modules
    import swoosh
    from network import NUM_BINS, Network, lengths_of

    fused = swoosh_and_slope
    if work.device == "cuda":
        fused = torch.compile(swoosh_and_slope, dynamic=True)

    def kernel(x: Tensor, shift: float, offset: float) -> Any:
        return [result.view(x.shape) for result in fused(x.detach().reshape(-1), shift, offset)]

    icefall_modules.stand_in_for_packages(work.device, swoosh.k2_functions(kernel))
    network = Network(model).to(work.device)
    optimizer = icefall_modules.load("zipformer", "optim").ScaledAdam(
        network.named_parameters(), lr=1e-4, clipping_scale=2.0
    )
    features = work.features(NUM_BINS)
    lengths = lengths_of(features).to(work.device)
    vocab_size = network.parts.simple_am_proj.out_features
    tokens = torch.randint(1, vocab_size, (work.utterances, int(num_tokens)), device=work.device)

    def step() -> None:
        with torch.autocast(work.device, torch.bfloat16, enabled=work.bf16):
            logits = network.parts.ctc_output(network(features, lengths))
            log_probs = logits.float().log_softmax(-1).transpose(0, 1)
            functional.ctc_loss(
                log_probs, tokens, lengths_of(logits), lengths_of(tokens), reduction="sum"
            ).backward()
        optimizer.step()
        optimizer.zero_grad()

    work.time(step)


def encode_with_parakeet(work: Workload, layers: str, dim: str, channels: str) -> None:
    import transformers

    config = transformers.ParakeetEncoderConfig(
        num_hidden_layers=int(layers),
        hidden_size=int(dim),
        intermediate_size=4 * int(dim),
        num_attention_heads=8,
        subsampling_conv_channels=int(channels),
        num_mel_bins=128,
    )
    dtype = torch.bfloat16 if work.bf16 else torch.float32
    with torch.device(work.device):
        encoder = transformers.ParakeetEncoder(config).to(dtype).eval()
    features = work.features(config.num_mel_bins).to(dtype)
    with torch.inference_mode():
        work.time(lambda: encoder(features))


def main(device: str, precision: str, *arguments: str) -> None:
    utterances, frames, steps = map(int, arguments[:3])
    work = Workload(device, precision == "bf16", utterances, frames, steps)
    (train_zipformer if arguments[3] == "zipformer" else encode_with_parakeet)(work, *arguments[4:])


if __name__ == "__main__":
    main(*sys.argv[1:])
