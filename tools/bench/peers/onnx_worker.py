"""ONNX Runtime's side of the encoder, on one thread. Usage: onnx_worker.py ONNX BATCH"""

import sys
from typing import Any

import numpy
import onnxruntime
from safetensors.numpy import load_file
from serving import serve


def main(model: str, batch_file: str) -> None:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_ENABLE_ALL
    options.add_session_config_entry("session.set_denormal_as_zero", "1")
    session = onnxruntime.InferenceSession(model, options, ["CPUExecutionProvider"])
    features = load_file(batch_file)["inputs"]
    known = {"features": features, "lengths": numpy.array([features.shape[1]])}
    inputs = {wanted.name: known[wanted.name] for wanted in session.get_inputs()}

    def encode() -> dict[str, Any]:
        return {"encoder output": session.run(None, inputs)[0]}

    parameters = int(session.get_modelmeta().custom_metadata_map["parameters"])
    serve(f"ONNX Runtime {onnxruntime.__version__}", parameters, encode, encode)


if __name__ == "__main__":
    main(*sys.argv[1:])
