"""What Transformers computes with a Parakeet model, for Jebena to be compared with.

Usage: reference.py tensors MODEL_DIR WAV_SCP OUT.safetensors
       reference.py text MODEL_DIR WAV_SCP OUT_TEXT

`tensors` writes ID.features, ID.encoded and ID.tokens for each utterance, and its text as metadata.
`text` writes lines of "ID words". The audio must be 16 kHz mono.
"""

import sys
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import soundfile
import torch
import transformers
from safetensors.torch import save_file
from torch.utils import mkldnn


@dataclass
class Result:
    features: torch.Tensor
    encoded: torch.Tensor
    tokens: list[int]
    text: str


class Reference:
    def __init__(self, folder: str) -> None:
        config = transformers.AutoConfig.from_pretrained(folder)
        self.is_ctc = config.model_type == "parakeet_ctc"
        self.blank = config.pad_token_id if self.is_ctc else config.blank_token_id
        kind = getattr(transformers, config.architectures[0])
        self.model = kind.from_pretrained(folder, dtype=torch.float32).eval()
        self.processor = transformers.AutoProcessor.from_pretrained(folder)
        self.model.encoder.register_forward_hook(self._keep_encoded)
        # oneDNN's float32 products are much faster than MKL's on AMD's processors.
        for module in list(self.model.encoder.modules()):
            for name, child in module.named_children():
                if isinstance(child, torch.nn.Linear):
                    setattr(module, name, mkldnn.to_mkldnn(child))

    def _keep_encoded(self, _module: object, _inputs: object, outputs: dict[str, object]) -> None:
        self.encoded: torch.Tensor = outputs["last_hidden_state"]

    def __call__(self, path: str) -> Result:
        samples, rate = soundfile.read(path, dtype="float32")
        inputs = self.processor.feature_extractor(
            samples, sampling_rate=rate, return_tensors="pt", return_attention_mask=True
        )
        with torch.no_grad():
            output = self.model.generate(**inputs)
        steps = (output if self.is_ctc else output.sequences)[0]
        # The features end with a frame of padding.
        num_frames = int(inputs["attention_mask"].sum())
        tokens = torch.unique_consecutive(steps) if self.is_ctc else steps
        kept = [token for token in tokens.tolist() if token != self.blank]
        return Result(
            inputs["input_features"][0, :num_frames],
            self.encoded[0, : -(-num_frames // 8)],
            kept,
            self.processor.tokenizer.decode(kept, group_tokens=False, skip_special_tokens=True),
        )


def results(folder: str, wav_scp: str) -> Iterator[tuple[str, Result]]:
    reference = Reference(folder)
    for line in Path(wav_scp).read_text().splitlines():
        utterance, path = line.split(maxsplit=1)
        yield utterance, reference(path)


def write_tensors(folder: str, wav_scp: str, output: str) -> None:
    tensors, texts = {}, {}
    for utterance, result in results(folder, wav_scp):
        tensors[f"{utterance}.features"] = result.features.contiguous()
        tensors[f"{utterance}.encoded"] = result.encoded.contiguous()
        tensors[f"{utterance}.tokens"] = torch.tensor(result.tokens, dtype=torch.int64)
        texts[utterance] = result.text
    save_file(tensors, output, texts)


def write_text(folder: str, wav_scp: str, output: str) -> None:
    with Path(output).open("w", buffering=1) as file:
        for utterance, result in results(folder, wav_scp):
            print(utterance, result.text, file=file)


if __name__ == "__main__":
    if len(sys.argv) != 5 or sys.argv[1] not in ("tensors", "text"):
        sys.exit(__doc__)
    (write_tensors if sys.argv[1] == "tensors" else write_text)(*sys.argv[2:])
