"""Writes a model's encoder as DIR/float32.onnx and int8.onnx. Usage: export_onnx.py MODEL DIR"""

import sys

import icefall_modules
import onnx
import torch
from network import NUM_BINS, Network, lengths_of
from onnxruntime.quantization import quantize_dynamic


def main(model: str, folder: str) -> None:
    network = Network(model).eval()
    converter = icefall_modules.load("zipformer", "scaling_converter")
    converter.convert_scaled_to_non_scaled(network, inplace=True, is_onnx=True)
    features = torch.zeros(1, 100, NUM_BINS)
    example = (features, lengths_of(features))
    floats, integers = f"{folder}/float32.onnx", f"{folder}/int8.onnx"
    # Like Jebena's, the encoder takes any length.
    with torch.no_grad():
        torch.onnx.export(
            torch.jit.trace(network, example, check_trace=False),
            example,
            floats,
            dynamo=False,
            opset_version=17,
            input_names=["features", "lengths"],
            dynamic_axes={"features": {1: "frames"}},
        )
    exported = onnx.load(floats)
    onnx.helper.set_model_props(exported, {"parameters": str(network.num_parameters())})
    onnx.save(exported, floats)
    # AVX2's integer products saturate with weights of the full range. The speed is the same.
    quantize_dynamic(floats, integers, ["MatMul"], per_channel=True, reduce_range=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
