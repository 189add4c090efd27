"""The transducers' losses and gradients as Transformers computes them, for the tests.

Usage: gradients.py DIR   Reads the tiny models and their features in DIR, and writes
                          DIR/gradients.expected.

The loss is the sum over a batch, with batch norm's stored statistics and no dropout. Tokens,
names and rows are Jebena's, whose blank comes first.
"""

import sys
from pathlib import Path

import torch
import transformers
from safetensors.torch import load_file, save_file

# The clip, how many of its frames, and the transcript in Transformers' tokens. The third has more
# tokens than encoder frames, and the last has none.
BATCH: tuple[tuple[str, int, list[int]], ...] = (
    ("a", 265, [12, 40, 40, 7, 79, 23, 55, 9, 31]),
    ("b", 100, [64, 18, 3]),
    ("b", 17, [5, 77, 21, 21, 48]),
    ("a", 60, []),
)

NAMES = {
    "joiner.output_linear.weight": "joint.head.weight",
    "joiner.output_linear.bias": "joint.head.bias",
    "joiner.encoder_proj.weight": "encoder_projector.weight",
    "joiner.decoder_proj.weight": "decoder.decoder_projector.weight",
    "decoder.embedding.weight": "decoder.embedding.weight",
    "decoder.lstm.0.input.weight": "decoder.lstm.weight_ih_l0",
    "decoder.lstm.0.input.bias": "decoder.lstm.bias_ih_l0",
    "decoder.lstm.0.recurrent.weight": "decoder.lstm.weight_hh_l0",
    "encoder.layers.0.feed_forward_macaron.0.weight": (
        "encoder.layers.0.feed_forward1.linear1.weight"
    ),
    "encoder.layers.1.conv_module.norm.weight": "encoder.layers.1.conv.norm.weight",
    "encoder_embed.conv.0.weight": "encoder.subsampling.layers.0.weight",
}
BY_TOKEN = ("joiner.output_linear.", "decoder.embedding.")


def plain_loss(logits: torch.Tensor, tokens: list[int], blank: int) -> torch.Tensor:
    """Graves's recursion. Transformers leaves it to torchaudio, of which many builds lack it."""
    scores = logits.log_softmax(-1)
    alpha = {(0, 0): torch.zeros(())}
    for t in range(len(scores)):
        for u in range(len(tokens) + 1):
            arcs = [alpha[t - 1, u] + scores[t - 1, u, blank]] if t > 0 else []
            arcs += [alpha[t, u - 1] + scores[t, u - 1, tokens[u - 1]]] if u > 0 else []
            if arcs:
                alpha[t, u] = torch.stack(arcs).logsumexp(0)
    return -(alpha[len(scores) - 1, len(tokens)] + scores[-1, len(tokens), blank])


def losses_and_gradients(folder: Path, kind: str) -> dict[str, torch.Tensor]:
    model = getattr(transformers, f"ParakeetFor{kind.upper()}")
    model = model.from_pretrained(folder / kind, dtype=torch.float32).eval()
    blank = model.config.blank_token_id
    clips = load_file(folder / f"{kind}.expected")
    results = {}
    for index, (clip, num_frames, tokens) in enumerate(BATCH):
        features = clips[f"{clip}.features"][None, :num_frames]
        # TDT's loss leaves out padding, and takes no transcript of no elements.
        labels = tokens or [model.config.pad_token_id]
        output = model(
            input_features=features,
            attention_mask=torch.ones(features.shape[:2], dtype=torch.long),
            decoder_input_ids=torch.tensor([[blank, *labels]]),
            **({"labels": torch.tensor([labels]), "reduction": "sum"} if kind == "tdt" else {}),
        )
        loss = output.loss if kind == "tdt" else plain_loss(output.logits[0], tokens, blank)
        loss.backward()
        results[f"{index}.loss"] = loss.detach().reshape(1)
        results[f"{index}.clip"] = torch.tensor([ord(clip), features.shape[1]])
        results[f"{index}.tokens"] = torch.tensor(tokens, dtype=torch.int64) + 1
    for ours, theirs in NAMES.items():
        gradient = model.get_parameter(theirs).grad
        if ours.startswith(BY_TOKEN):
            gradient = torch.cat([gradient[: blank + 1].roll(1, 0), gradient[blank + 1 :]])
        results[f"gradient.{ours}"] = gradient.contiguous()
    return {f"{kind}.{name}": tensor for name, tensor in results.items()}


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    data = Path(sys.argv[1])
    tensors = losses_and_gradients(data, "tdt") | losses_and_gradients(data, "rnnt")
    save_file(tensors, data / "gradients.expected")
