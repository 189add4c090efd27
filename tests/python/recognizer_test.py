"""Results and errors."""

import json
import os
import pickle
import re
import shutil
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path
from typing import Any

import jebena
import numpy as np
from digits import (
    CAUSAL_MODEL,
    DIGITS,
    OFFLINE_MODEL,
    RATE,
    ROOT,
    SPEECH,
    TEXTS,
    WORDS,
    read_wav,
    with_pauses,
    write_wav,
)


def output_of(*command: str | Path) -> str:
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout


class RecognizerTest(unittest.TestCase):
    def setUp(self) -> None:
        self.recognizer = jebena.Recognizer(OFFLINE_MODEL)
        self.heard = self.recognizer.transcribe(DIGITS / "a.wav")
        self.scratch = Path(tempfile.mkdtemp())
        self.addCleanup(shutil.rmtree, self.scratch)

    def test_a_grammar_gives_tags_and_rejects_other_speech(self) -> None:
        recognizer = jebena.Recognizer(OFFLINE_MODEL, graph=ROOT / "tests/data/graph/v3")
        heard = [recognizer.transcribe(DIGITS / name) for name in ("a.wav", "b.wav")]
        self.assertEqual(
            [(passage.text, passage.tags, passage.rejected) for passage in heard],
            [(WORDS, ("lucky",), False), ("", (), True)],
        )

    def test_a_file_gets_the_words_of_the_tool(self) -> None:
        line = json.loads(
            output_of("asr-transcribe", "--format=json", OFFLINE_MODEL, DIGITS / "a.wav")
        )
        self.assertEqual((self.heard.text, str(self.heard), line["text"]), (WORDS,) * 3)
        for word, expected in zip(self.heard.words, line["words"], strict=True):
            self.assertEqual(word.text, expected["word"])
            for field in "start", "end", "confidence":
                self.assertAlmostEqual(getattr(word, field), expected[field], delta=0.005)
        self.assertEqual(pickle.loads(pickle.dumps(self.heard)), self.heard)
        self.assertIn(jebena.__version__, output_of("asr-transcribe", "--version").split())

    def test_any_name_is_a_file(self) -> None:
        self.addCleanup(os.chdir, Path.cwd())
        os.chdir(self.scratch)
        for name in "-", "ሰላም 1.wav", os.fsdecode(b"caf\xe9.wav"), "true |":
            shutil.copy(DIGITS / "a.wav", name)
            self.assertEqual(self.recognizer.transcribe(name), self.heard)
            self.assertEqual(self.recognizer.transcribe(Path(name)), self.heard)

    def test_every_layout_of_samples_gives_what_the_file_does(self) -> None:
        floats = SPEECH / 32768
        stereo = np.stack([floats, floats], axis=1)
        layouts = {
            "int16": SPEECH,
            "big-endian": SPEECH.astype(">i2"),
            "float32": floats.astype(np.float32),
            "float64": floats,
            "list": floats.tolist(),
            "strided": stereo.astype(np.float32)[:, 1],
            "reversed": SPEECH[::-1].copy()[::-1],
            "column": SPEECH[:, None],
            "row": SPEECH[None, :],
            "stereo": stereo,
            "transposed": stereo.T,
            "channels first": stereo.T.copy(),
            "miswired": stereo * [1, -1],
        }
        for name, samples in layouts.items():
            with self.subTest(name):
                self.assertEqual(self.recognizer.transcribe(samples, RATE), self.heard)
        self.assertEqual(self.recognizer.transcribe((SPEECH, float(RATE))), self.heard)
        self.assertEqual(self.recognizer.transcribe(np.repeat(SPEECH, 3), 3 * RATE).text, WORDS)
        for shape in (0,), (0, 2), (2, 0), (1,), (RATE,):
            self.assertEqual(self.recognizer.transcribe(np.zeros(shape), RATE).words, ())

    def test_channels_are_chosen_as_in_a_file(self) -> None:
        other, _ = read_wav(DIGITS / "b.wav")
        stereo = np.zeros((12 * RATE, 2), np.int16)
        stereo[: len(SPEECH), 1], stereo[-len(other) :, 0] = SPEECH, other
        path = write_wav(self.scratch / "stereo.wav", stereo)
        both = f"{WORDS} {TEXTS['b']}"
        for channel, text in ("0", TEXTS["b"]), ("1", WORDS), ("each", both), ("mix", both):
            recognizer = jebena.Recognizer(OFFLINE_MODEL, channel=channel, piece_seconds=3)
            self.assertEqual(recognizer.transcribe(stereo, RATE).text, text)
            self.assertEqual(recognizer.transcribe(stereo.T, RATE), recognizer.transcribe(path))

    def test_mistakes_raise_their_cause(self) -> None:
        cases: list[tuple[type[Exception], str, tuple[Any, ...]]] = [
            (FileNotFoundError, "gone.wav", ("gone.wav",)),
            (jebena.Error, "tokens.txt", (DIGITS / "tokens.txt",)),
            (ValueError, "null byte", (f"{DIGITS}/a.wav\0",)),
            (TypeError, "own rate", (DIGITS / "a.wav", RATE)),
            (TypeError, "transcribe_batch", (["a.wav", "b.wav"],)),
            (TypeError, "transcribe_batch", (("a.wav", "b.wav"),)),
            (TypeError, "need their rate", (SPEECH,)),
            (TypeError, "twice", ((SPEECH, RATE), RATE)),
            (TypeError, "frombuffer", (SPEECH.tobytes(), RATE)),
            (TypeError, "int32", (SPEECH.astype(np.int32), RATE)),
            (TypeError, "complex", (SPEECH * 1j, RATE)),
            (TypeError, "NoneType", (None, RATE)),
            (ValueError, "32768", (SPEECH.astype(np.float32), RATE)),
            (ValueError, "nan", (np.array([0, np.nan]), RATE)),
            (ValueError, r"\(300, 80\)", (np.zeros((300, 80)), RATE)),
            (ValueError, "whole number", (SPEECH, 2**32 + RATE)),
            (ValueError, "whole number", (SPEECH, 44.1)),
            (jebena.Error, "16 Hz", (SPEECH, 16)),
        ]
        for kind, cause, arguments in cases:
            with self.subTest(cause), self.assertRaisesRegex(kind, cause):
                self.recognizer.transcribe(*arguments)
        self.assertEqual(self.recognizer.transcribe(SPEECH, RATE), self.heard)
        with self.assertRaisesRegex(jebena.Error, "Did you mean --beam-size"):
            jebena.Recognizer(OFFLINE_MODEL, beem_size=2)

    def test_hotwords_are_a_list_a_file_or_a_dict(self) -> None:
        path = self.scratch / "hotwords.txt"
        path.write_text("two :30\n")
        heard = [
            jebena.Recognizer(OFFLINE_MODEL, hotwords=hotwords).transcribe(SPEECH, RATE)
            for hotwords in (["two :30"], path, {"two": 30}, None)
        ]
        self.assertIn("two", heard[0].text)
        self.assertEqual(heard[1:], [heard[0], heard[0], self.heard])

    def test_a_batch_keeps_its_order_and_its_errors(self) -> None:
        good: list[jebena.Audio] = [DIGITS / "c.wav", SPEECH, read_wav(DIGITS / "b.wav")]
        results = self.recognizer.transcribe_batch(iter(good), RATE)
        self.assertEqual([result.text for result in results], [TEXTS[name] for name in "cab"])
        self.assertEqual(self.recognizer.transcribe_batch([]), [])

        with self.assertRaisesRegex(jebena.Error, "tokens"):
            self.recognizer.transcribe_batch([*good, DIGITS / "tokens.txt"], RATE)
        missing, damaged, *rest = self.recognizer.transcribe_batch(
            ["gone.wav", DIGITS / "tokens.txt", *good], RATE, return_errors=True
        )
        self.assertIsInstance(missing, FileNotFoundError)
        self.assertIsInstance(damaged, jebena.Error)
        self.assertEqual(rest, results)

    def test_alignment_gives_the_times_of_the_tool(self) -> None:
        (self.scratch / "wav.scp").write_text(f"a {DIGITS}/a.wav\n")
        (self.scratch / "text").write_text("a nine six seven\n")
        ctm = output_of("asr-align", OFFLINE_MODEL, self.scratch, "-").splitlines()
        aligned = self.recognizer.align(SPEECH, "\ufeffnine  six\r\nseven\r\n", RATE)
        self.assertEqual(aligned.text, "nine six seven")
        self.assertEqual([round(word.confidence) for word in aligned.words], [1, 0, 1])
        for word, line in zip(aligned.words, ctm, strict=True):
            start, duration = map(float, line.split()[2:4])
            self.assertAlmostEqual(word.start, start, delta=0.01)
            self.assertAlmostEqual(word.end, start + duration, delta=0.01)
        self.assertEqual(self.recognizer.align(DIGITS / "a.wav", "nine six seven"), aligned)
        with self.assertRaisesRegex(jebena.Error, "too short"):
            self.recognizer.align(SPEECH, "nine six " * 100, RATE)

    def test_the_log_goes_to_logging(self) -> None:
        with self.assertLogs("jebena", "WARNING") as logs:
            self.recognizer.align(SPEECH, "nine seven 100%s", RATE)
        self.assertRegex(logs.output[0], "^WARNING:jebena:1 of the 3 words .*100%s")

    def test_a_stream_gives_each_passage_at_its_pause(self) -> None:
        samples = with_pauses(3)
        path = write_wav(self.scratch / "long.wav", samples)
        for model in CAUSAL_MODEL, OFFLINE_MODEL:
            with jebena.Recognizer(model) as recognizer:
                stream, at_once = recognizer.stream(RATE), recognizer.stream(RATE)
            passages, guesses = [], set()
            for start in range(0, len(samples), 3000):
                passages += stream.accept(samples[start : start + 3000, None])
                guesses.add(stream.partial().text)
            self.assertEqual((len(passages), passages[0].text), (3, WORDS))
            self.assertEqual(
                " ".join(passage.text for passage in passages).split(),
                output_of("asr-transcribe", "--streaming", model, path).split(),
            )
            self.assertLessEqual({"", "nine"}, guesses)
            self.assertEqual(at_once.accept(samples / 32768), passages)
            with self.assertRaisesRegex(ValueError, "one channel"):
                stream.accept(np.zeros((100, 2)))
            self.assertEqual(
                (stream.finish(), stream.finish(), stream.partial().text), ([], [], "")
            )
            with self.assertRaisesRegex(ValueError, "has finished"):
                stream.accept(samples)

    def test_the_examples_of_the_guide_run(self) -> None:
        shutil.copy(OFFLINE_MODEL, self.scratch / "parakeet.safetensors")
        shutil.copy(DIGITS / "a.wav", self.scratch / "talk.wav")
        shutil.copytree(DIGITS, self.scratch / "interviews")
        guide = (ROOT / "docs/python.md").read_text()
        code = "".join(re.findall(r"```python\n(.*?)```", guide, re.DOTALL))
        output = subprocess.check_output([sys.executable, "-c", code], cwd=self.scratch, text=True)
        for text in TEXTS.values():
            self.assertIn(text, output)
