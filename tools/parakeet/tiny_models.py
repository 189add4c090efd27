"""Writes the tiny random Parakeet models of tests/data/parakeet, with the toolkits' own code.

Usage: tiny_models.py transformers DIR   The folders ctc, rnnt and tdt.
       tiny_models.py nemo DIR WAV       ctc.nemo and hybrid.nemo, and NeMo's results for WAV.
"""

import sys
import tempfile
from pathlib import Path
from typing import Any

import sentencepiece
import soundfile
import torch
from safetensors.torch import save_file

SENTENCES = (
    "One day, Anna saw the small boat near the shore.",
    "The other man said that he had seen it there in 1984!",
    "Was the final answer right? Then she went home to rest.",
)
NUM_PIECES = 80
DURATIONS = [0, 1, 2, 3, 4]


def train_tokenizer(folder: Path) -> None:
    """Like Parakeet's: control tokens and digits are pieces of their own, and there is no blank."""
    (folder / "rules.tsv").write_text("FB01\t66 69\n")  # The ligature fi.
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=iter(SENTENCES),
        model_prefix=folder / "tokenizer",
        model_type="bpe",
        vocab_size=NUM_PIECES,
        character_coverage=1.0,
        bos_id=-1,
        eos_id=-1,
        user_defined_symbols=["<|nospeech|>", "<|pnc|>", *"1489"],
        normalization_rule_tsv=folder / "rules.tsv",
        minloglevel=2,
    )


def randomise(model: Any) -> None:
    """The usual start has norms that do nothing, and outputs that hardly depend on the audio."""
    for name, tensor in model.state_dict().items():
        if not tensor.is_floating_point() or name.startswith("preprocessor."):
            continue
        if tensor.dim() > 1:
            tensor.normal_(0, 1.5 * tensor[0].numel() ** -0.5)
        elif name.endswith(("weight", "running_var")):
            tensor.uniform_(0.6, 1.4)
        else:
            tensor.normal_(0, 0.1)


def standardise(norm: Any, encoded: torch.Tensor) -> None:
    """Given what the encoder's last norm gave, [frames, width], makes that vary around zero."""
    norm.bias.data = (norm.bias.data - encoded.mean(0)) / encoded.std(0)
    norm.weight.data /= encoded.std(0)


def sharpen(layer: Any, blank_bias: float) -> None:
    layer.weight.data *= 3
    layer.bias.data[NUM_PIECES] += blank_bias


def write_transformers(output: Path, scratch: Path) -> None:
    import transformers
    from transformers.convert_slow_tokenizer import ParakeetConverter

    encoder = {
        "hidden_size": 32,
        "num_hidden_layers": 2,
        "intermediate_size": 48,
        "subsampling_conv_channels": 6,
    }
    plain = {"attention_bias": False, "convolution_bias": False, "scale_input": False}
    transducer = {"decoder_hidden_size": 32, "blank_token_id": NUM_PIECES, "pad_token_id": 0}
    kinds: tuple[tuple[str, Any, dict[str, Any], dict[str, Any]], ...] = (
        ("CTC", torch.float32, {"num_attention_heads": 4}, {"pad_token_id": NUM_PIECES}),
        (
            "RNNT",
            torch.float16,
            {"num_attention_heads": 2, "num_mel_bins": 24, "convolution_bias": False},
            {**transducer, "num_decoder_layers": 1, "max_symbols_per_step": 3},
        ),
        (
            "TDT",
            torch.bfloat16,
            {"num_attention_heads": 2, "num_mel_bins": 128, **plain},
            {**transducer, "durations": DURATIONS},
        ),
    )
    for kind, dtype, changes, head in kinds:
        # Transformers does not bound TDT's tokens on a frame, and most seeds would stay on one.
        torch.manual_seed(23 if kind == "TDT" else 1)
        config = getattr(transformers, f"Parakeet{kind}Config")(
            encoder_config={**encoder, **changes}, vocab_size=NUM_PIECES + 1, **head
        )
        model = getattr(transformers, f"ParakeetFor{kind}")(config).eval()
        randomise(model)
        noise = torch.randn(1, 400, config.encoder_config.num_mel_bins)
        with torch.no_grad():
            standardise(
                model.encoder.layers[-1].norm_out, model.encoder(noise).last_hidden_state[0]
            )
        sharpen(model.ctc_head if kind == "CTC" else model.joint.head, blank_bias=12)
        if kind != "CTC":
            model.decoder.embedding.weight.data *= 10
            model.generation_config.decoder_start_token_id = NUM_PIECES
        if kind == "TDT":
            durations = range(NUM_PIECES + 1, NUM_PIECES + 1 + len(DURATIONS))
            model.generation_config.suppress_tokens = list(durations)
        folder = output / kind.lower()
        model.to(dtype).save_pretrained(folder, max_shard_size="40KB" if kind == "RNNT" else "1GB")
        tokenizer = transformers.ParakeetTokenizer(
            tokenizer_object=ParakeetConverter(str(scratch / "tokenizer.model")).converted()
        )
        tokenizer.add_special_tokens({"pad_token": "<pad>", "unk_token": "<unk>"})
        features = transformers.ParakeetFeatureExtractor(config.encoder_config.num_mel_bins)
        transformers.ParakeetProcessor(features, tokenizer).save_pretrained(folder)


def nemo_config(scratch: Path, is_hybrid: bool) -> dict[str, Any]:
    modules = "nemo.collections.asr.modules."
    ctc = {"_target_": modules + "ConvASRDecoder", "feat_in": 16, "num_classes": -1}
    ctc["vocabulary"] = []
    config: dict[str, Any] = {
        "sample_rate": 16000,
        "tokenizer": {"dir": str(scratch), "type": "bpe"},
        "preprocessor": {
            "_target_": modules + "AudioToMelSpectrogramPreprocessor",
            "window_size": 0.025,
            "features": 24,
            "n_fft": 512,
            "pad_to": 0,
        },
        "encoder": {
            "_target_": modules + "ConformerEncoder",
            "feat_in": 24,
            "n_layers": 1,
            "d_model": 16,
            "n_heads": 2,
            "subsampling": "dw_striding",
            "subsampling_factor": 8,
            "subsampling_conv_channels": 4,
            "conv_kernel_size": 9,
            "att_context_size": [-1, -1],
            "use_bias": not is_hybrid,
            "xscaling": not is_hybrid,
        },
        "decoder": ctc,
    }
    if not is_hybrid:
        return config
    return config | {
        "labels": [],
        "model_defaults": {"enc_hidden": 16, "pred_hidden": 12, "tdt_durations": DURATIONS},
        "decoder": {
            "_target_": modules + "RNNTDecoder",
            "blank_as_pad": True,
            "prednet": {"pred_hidden": 12, "pred_rnn_layers": 2},
        },
        "joint": {
            "_target_": modules + "RNNTJoint",
            "num_extra_outputs": len(DURATIONS),
            "jointnet": {"joint_hidden": 20, "activation": "relu", "dropout": 0.2},
        },
        "decoding": {
            "strategy": "greedy_batch",
            "model_type": "tdt",
            "durations": DURATIONS,
            "greedy": {"max_symbols": 10, "use_cuda_graph_decoder": False},
        },
        "loss": {"loss_name": "tdt_pytorch", "tdt_pytorch_kwargs": {"durations": DURATIONS}},
        "aux_ctc": {"ctc_loss_weight": 0.3, "decoder": ctc, "decoding": {"strategy": "greedy"}},
    }


def write_nemo(output: Path, scratch: Path, wav: str) -> None:
    from nemo.collections.asr import models
    from omegaconf import OmegaConf

    (scratch / "vocab.txt").write_text("unused\n")
    samples = torch.from_numpy(soundfile.read(wav, dtype="float32")[0])
    results = {}
    for name, kind in (
        ("ctc", models.EncDecCTCModelBPE),
        ("hybrid", models.EncDecHybridRNNTCTCBPEModel),
    ):
        torch.manual_seed(1)
        is_hybrid = name == "hybrid"
        model = kind(OmegaConf.create(nemo_config(scratch, is_hybrid))).eval()
        randomise(model)
        with torch.no_grad():
            noise = model.encoder(audio_signal=torch.randn(1, 24, 400), length=torch.tensor([400]))
            standardise(model.encoder.layers[-1].norm_out, noise[0][0].T)
        sharpen(model.joint.joint_net[-1] if is_hybrid else model.decoder.decoder_layers[0], 8)
        if is_hybrid:
            model.decoder.prediction.embed.weight.data *= 10
            model.decoder.prediction.embed.weight.data[NUM_PIECES] = 0  # Training keeps it so.
        model.save_to(str(output / f"{name}.nemo"))
        with torch.no_grad():
            features, length = model.preprocessor(
                input_signal=samples[None], length=torch.tensor([len(samples)])
            )
            encoded, count = model.encoder(audio_signal=features, length=length)
            if is_hybrid:
                hypotheses = model.decoding.rnnt_decoder_predictions_tensor(encoded, count)
                tokens = hypotheses[0].y_sequence
            else:
                steps = model.decoder(encoder_output=encoded)[0, :count].argmax(-1)
                tokens = torch.unique_consecutive(steps)
        results[f"{name}.features"] = features[0, :, :length].T.contiguous()
        results[f"{name}.encoded"] = encoded[0, :, :count].T.contiguous()
        results[f"{name}.tokens"] = tokens[tokens != NUM_PIECES].contiguous()
    save_file(results, output / "nemo.expected")


if __name__ == "__main__":
    if (sys.argv[1:2], len(sys.argv)) not in ((["transformers"], 3), (["nemo"], 4)):
        sys.exit(__doc__)
    with tempfile.TemporaryDirectory() as temporary:
        train_tokenizer(Path(temporary))
        if sys.argv[1] == "nemo":
            write_nemo(Path(sys.argv[2]), Path(temporary), sys.argv[3])
        else:
            write_transformers(Path(sys.argv[2]), Path(temporary))
