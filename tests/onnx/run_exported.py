"""Runs exported models for the tests, in ONNX Runtime or sherpa-onnx.

Usage: run_exported.py COMMAND DIR FILE...
A matrix is a file of float32 values. The result for each goes to FILE.out.
"""

import json
import sys
import wave
from pathlib import Path
from typing import Any

import numpy as np

ICEFALL_PADDING = -23.025850929940457


def open_session(path: Path) -> Any:
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    return onnxruntime.InferenceSession(path, options, providers=["CPUExecutionProvider"])


def open_encoder(folder: Path) -> Any:
    is_ctc = (folder / "model.onnx").exists()
    return open_session(folder / ("model.onnx" if is_ctc else "encoder.onnx"))


def run(session: Any, inputs: list[Any]) -> Any:
    """Binds the inputs by position, as sherpa-onnx does."""
    names = [declared.name for declared in session.get_inputs()]
    return session.run(None, dict(zip(names, inputs, strict=True)))


def read_features(session: Any, files: list[str]) -> list[Any]:
    num_bins = session.get_inputs()[0].shape[2]
    return [np.fromfile(file, np.float32).reshape(-1, num_bins) for file in files]


def encode(folder: Path, files: list[str]) -> None:
    """Encodes the utterances in one padded batch, and then each alone into FILE.alone."""
    session = open_encoder(folder)
    features = read_features(session, files)
    lengths = np.array([len(x) for x in features], np.int64)
    batch = np.full((len(files), lengths.max(), features[0].shape[1]), ICEFALL_PADDING, np.float32)
    for row, x in zip(batch, features, strict=True):
        row[: len(x)] = x
    for file, frames, count in zip(files, *run(session, [batch, lengths]), strict=True):
        frames[:count].tofile(file + ".out")
    for i, file in enumerate(files):
        frames, counts = run(session, [features[i][None], lengths[i : i + 1]])
        frames[0, : counts[0]].tofile(file + ".alone")


def stream(folder: Path, files: list[str]) -> None:
    """Encodes whole chunks of the utterances in shared batches. Each starts one step later."""
    session = open_encoder(folder)
    metadata = session.get_modelmeta().custom_metadata_map
    window, shift = int(metadata["T"]), int(metadata["decode_chunk_len"])
    declared = session.get_inputs()[1:]
    axes = [state.shape.index("N") for state in declared]
    zeros = [
        np.zeros(
            [{"N": 1, "embed_bins": 19}.get(size, size) for size in state.shape],
            np.int64 if "int64" in state.type else np.float32,
        )
        for state in declared
    ]
    features = read_features(session, files)
    states = [zeros] * len(files)
    outputs = [b""] * len(files)
    for step in range(len(files) + max(len(x) for x in features) // shift):
        windows = {i: x[(step - i) * shift :][:window] for i, x in enumerate(features[: step + 1])}
        ready = [i for i, x in windows.items() if len(x) == window]
        if not ready:
            continue
        stacked = [np.concatenate([states[i][k] for i in ready], a) for k, a in enumerate(axes)]
        frames, *stacked = run(session, [np.stack([windows[i] for i in ready]), *stacked])
        for row, i in enumerate(ready):
            outputs[i] += frames[row].tobytes()
            states[i] = [np.take(s, [row], a) for s, a in zip(stacked, axes, strict=True)]
    for file, output in zip(files, outputs, strict=True):
        Path(file + ".out").write_bytes(output)


def join(folder: Path, files: list[str]) -> None:
    """Gives the logits for a file of the encoder's frames and one of as many contexts of tokens."""
    decoder, joiner = (open_session(folder / name) for name in ("decoder.onnx", "joiner.onnx"))
    frames = np.fromfile(files[0], np.float32).reshape(-1, joiner.get_inputs()[0].shape[1])
    contexts = np.fromfile(files[1], np.float32).reshape(len(frames), -1).astype(np.int64)
    run(joiner, [frames, run(decoder, [contexts])[0]])[0].tofile(files[0] + ".out")


def transcribe(folder: Path, files: list[str], *, streaming: bool) -> None:
    """Prints the words of 16-bit WAV files, decoded together, and writes their tokens' times."""
    import sherpa_onnx

    kind = sherpa_onnx.OnlineRecognizer if streaming else sherpa_onnx.OfflineRecognizer
    parts = {path.stem: str(path) for path in folder.iterdir()}
    if "model" not in parts:
        recognizer = kind.from_transducer(**parts)
    else:
        recognizer = (kind.from_zipformer2_ctc if streaming else kind.from_zipformer_ctc)(**parts)
    streams = [recognizer.create_stream() for _ in files]
    for file, audio in zip(files, streams, strict=True):
        with wave.open(file) as wav:
            samples = np.frombuffer(wav.readframes(wav.getnframes()), np.int16) / 32768
            audio.accept_waveform(wav.getframerate(), samples)
            if streaming:
                audio.accept_waveform(wav.getframerate(), np.zeros(wav.getframerate() // 2))
                audio.input_finished()
    if streaming:
        while ready := [audio for audio in streams if recognizer.is_ready(audio)]:
            recognizer.decode_streams(ready)
    else:
        recognizer.decode_streams(streams)
    for file, audio in zip(files, streams, strict=True):
        result = recognizer.get_result_all(audio) if streaming else audio.result
        print(result.text.strip())
        Path(file + ".out").write_text(json.dumps([round(t * 100) for t in result.timestamps]))


if __name__ == "__main__":
    command, folder_name, *file_names = sys.argv[1:]
    if command in ("offline", "online"):
        transcribe(Path(folder_name), file_names, streaming=command == "online")
    else:
        {"encode": encode, "stream": stream, "join": join}[command](Path(folder_name), file_names)
