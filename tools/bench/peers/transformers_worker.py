"""Parakeet's encoder in Transformers, in bf16. Usage: transformers_worker.py MODEL BATCH"""

import sys
from typing import Any

import torch
import transformers
from safetensors.torch import load_file
from serving import serve


def main(model: str, batch_file: str) -> None:
    torch.set_flush_denormal(True)
    encoder = transformers.ParakeetForTDT.from_pretrained(model, dtype=torch.bfloat16).encoder
    encoder.eval()
    features = load_file(batch_file)["inputs"].bfloat16()

    def encode() -> dict[str, Any]:
        with torch.inference_mode():
            return {"encoder output": encoder(features).last_hidden_state.float().numpy()}

    parameters = sum(parameter.numel() for parameter in encoder.parameters())
    serve(f"Transformers {transformers.__version__}", parameters, encode, encode)


if __name__ == "__main__":
    main(*sys.argv[1:])
