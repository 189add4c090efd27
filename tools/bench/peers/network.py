"""icefall's modules, with the architecture and the weights of one of our model files."""

from typing import Any

import icefall_modules
import torch
from safetensors import safe_open
from torch import Tensor, nn

NUM_BINS = 80
BATCH_COUNT = 10000  # As in bench-worker.


class Settings(dict[str, str]):
    def sizes(self, name: str) -> tuple[int, ...]:
        return tuple(map(int, self[name].split(",")))

    def size(self, name: str) -> int:
        return int(self[name])


def _zipformer(settings: Settings) -> Any:
    subsampling, zipformer, scaling = (
        icefall_modules.load("zipformer", name) for name in ("subsampling", "zipformer", "scaling")
    )
    names = ["downsampling_factor", "num_encoder_layers", "encoder_dim", "encoder_unmasked_dim"]
    names += ["feedforward_dim", "num_heads", "cnn_module_kernel"]
    names += ["query_head_dim", "value_head_dim", "pos_head_dim"]
    stacks = {name: settings.sizes(name.replace("_", "-")) for name in names}
    dropout = scaling.ScheduledFloat((0.0, 0.3), (20000.0, 0.1))

    parts = nn.Module()
    parts.encoder_embed = subsampling.Conv2dSubsampling(
        NUM_BINS, stacks["encoder_dim"][0], *settings.sizes("embed-channels"), dropout=dropout
    )
    if settings["convnext"] == "false":
        parts.encoder_embed.convnext = nn.Identity()
    parts.encoder = zipformer.Zipformer2(
        **stacks, pos_dim=settings.size("pos-dim"), dropout=dropout, warmup_batches=4000.0
    )
    return parts


def _conformer(settings: Settings) -> Any:
    parts = icefall_modules.load("transducer_stateless", "conformer").Conformer(
        num_features=NUM_BINS,
        output_dim=1,
        d_model=settings.size("conformer-dim"),
        nhead=settings.size("conformer-heads"),
        dim_feedforward=settings.size("conformer-feedforward-dim"),
        num_encoder_layers=settings.size("conformer-layers"),
        cnn_module_kernel=settings.size("conformer-kernel"),
    )
    parts.encoder_output_layer = nn.Identity()  # The heads have projections of their own.
    return parts


def _add_heads(parts: Any, settings: Settings, width: int) -> None:
    vocab_size, decoder_dim = settings.size("vocab-size"), settings.size("decoder-dim")
    parts.decoder = icefall_modules.load("zipformer", "decoder").Decoder(
        vocab_size, decoder_dim, blank_id=0, context_size=settings.size("context-size")
    )
    parts.joiner = icefall_modules.load("zipformer", "joiner").Joiner(
        width, decoder_dim, settings.size("joiner-dim"), vocab_size
    )
    parts.simple_am_proj = nn.Linear(width, vocab_size)
    parts.simple_lm_proj = nn.Linear(decoder_dim, vocab_size)
    if settings["use-ctc"] == "true":
        parts.ctc_output = nn.Sequential(nn.Dropout(0.1), nn.Linear(width, vocab_size))


class Network(nn.Module):
    def __init__(self, path: str) -> None:
        super().__init__()
        with safe_open(path, "pt") as file:
            lines = file.metadata()["network"].split()
            weights = {
                name: file.get_tensor(name)
                for name in file.keys()  # noqa: SIM118 (It is no mapping.)
                if not name.startswith(("tokenizer.", "input_transform."))
            }
        settings = Settings(line.removeprefix("--").split("=") for line in lines)
        self.is_conformer = settings["encoder"] == "conformer"
        self.parts = _conformer(settings) if self.is_conformer else _zipformer(settings)
        _add_heads(self.parts, settings, width=weights["simple_am_proj.weight"].shape[1])
        self.parts.load_state_dict(weights, strict=True)
        for module in self.modules():
            if hasattr(module, "batch_count"):
                module.batch_count = BATCH_COUNT

    def num_parameters(self) -> int:
        return sum(parameter.numel() for parameter in self.parameters())

    def forward(self, features: Tensor, lengths: Tensor) -> Tensor:
        """The encoder. All utterances are of one length, so the Zipformer is spared its masks."""
        if self.is_conformer:
            return self.parts(features, lengths)[0]
        embedded, lengths = self.parts.encoder_embed(features, lengths)
        return self.parts.encoder(embedded.transpose(0, 1), lengths)[0].transpose(0, 1)


def lengths_of(batch: Tensor) -> Tensor:
    return torch.full(batch.shape[:1], batch.shape[1])
