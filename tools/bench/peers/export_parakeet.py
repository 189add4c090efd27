"""Writes Parakeet's encoder in dynamic int8 as DIR/int8.onnx, and a clip's features beside it.

Usage: export_parakeet.py MODEL WAV DIR, where MODEL is a folder or a name at Hugging Face.
"""

import sys
import tempfile
from pathlib import Path

import onnx
import onnxruntime
import soundfile
import torch
import transformers
from onnxruntime.quantization import quantize_dynamic
from safetensors.torch import save_file

TOLERANCE = 0.2  # Of the int8 output's error, relative to the float32 one's size.


class Pointwise(torch.nn.Module):
    """A convolution of one tap as a product, which ONNX Runtime runs much faster in int8."""

    def __init__(self, convolution: torch.nn.Conv1d) -> None:
        super().__init__()
        self.weight = torch.nn.Parameter(convolution.weight[:, :, 0].T.contiguous())
        self.bias = convolution.bias

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        y = x.transpose(1, 2) @ self.weight
        return (y if self.bias is None else y + self.bias).transpose(1, 2)


class Encoder(torch.nn.Module):
    def __init__(self, model: str) -> None:
        super().__init__()
        self.encoder = transformers.ParakeetForTDT.from_pretrained(
            model, dtype=torch.float32, attn_implementation="eager"
        ).encoder
        for layer in self.encoder.layers:
            layer.conv.pointwise_conv1 = Pointwise(layer.conv.pointwise_conv1)
            layer.conv.pointwise_conv2 = Pointwise(layer.conv.pointwise_conv2)

    def forward(self, features: torch.Tensor) -> torch.Tensor:
        return self.encoder(features).last_hidden_state


def main(model: str, wav: str, folder: str) -> None:
    samples, rate = soundfile.read(wav, dtype="float32")
    extractor = transformers.AutoProcessor.from_pretrained(model).feature_extractor
    features = extractor(samples, sampling_rate=rate, return_tensors="pt")["input_features"]
    features = features[:, :-1].contiguous()  # The last frame is padding.
    save_file({"inputs": features}, f"{folder}/features.safetensors")
    result = Path(folder, "int8.onnx")
    if result.exists():
        return

    encoder = Encoder(model).eval()
    with tempfile.TemporaryDirectory(dir=folder) as scratch, torch.no_grad():
        floats, integers = f"{scratch}/float32.onnx", f"{scratch}/int8.onnx"
        # Like Jebena's, the encoder takes any length.
        torch.onnx.export(
            encoder,
            (features,),
            floats,
            dynamo=True,
            input_names=["features"],
            dynamic_shapes=({1: torch.export.Dim.DYNAMIC},),
        )
        exported = onnx.load(floats)
        del exported.graph.value_info[:]  # The quantiser infers the shapes again.
        count = sum(parameter.numel() for parameter in encoder.parameters())
        onnx.helper.set_model_props(exported, {"parameters": str(count)})
        quantize_dynamic(exported, integers, ["MatMul"], per_channel=True, reduce_range=True)

        wanted = encoder(features)
        found = onnxruntime.InferenceSession(integers).run(None, {"features": features.numpy()})
        error = float((torch.from_numpy(found[0]) - wanted).norm() / wanted.norm())
        if not error < TOLERANCE:
            sys.exit(f"The exported encoder's output is off by {error:.0%}.")
        Path(integers).rename(result)


if __name__ == "__main__":
    main(*sys.argv[1:])
