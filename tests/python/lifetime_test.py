"""Threads, signals, closing and the interpreter's exit.

A FIFO holds a call within the library for as long as a test likes.
"""

import gc
import os
import shutil
import signal
import subprocess
import sys
import tempfile
import threading
import unittest
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from unittest import mock

import jebena
from digits import CAUSAL_MODEL, DIGITS, OFFLINE_MODEL, RATE, SPEECH, WORDS, with_pauses
from jebena._library import lib

WAV = (DIGITS / "a.wav").read_bytes()
PATIENCE = 120  # Seconds after which a test is taken to hang.


def is_loaded(model: Path) -> bool:
    return str(model) in Path("/proc/self/maps").read_text()


def press_ctrl_c() -> None:
    os.kill(os.getpid(), signal.SIGINT)


def join_other_threads() -> None:
    for thread in threading.enumerate():
        if thread.name == "jebena":
            thread.join(PATIENCE)


class LifetimeTest(unittest.TestCase):
    def setUp(self) -> None:
        scratch = Path(tempfile.mkdtemp()).resolve()
        self.addCleanup(shutil.rmtree, scratch)
        self.model = Path(shutil.copy(OFFLINE_MODEL, scratch))
        self.fifo = scratch / "live.wav"
        os.mkfifo(self.fifo)
        self.pool = ThreadPoolExecutor(4)
        self.addCleanup(self.pool.shutdown)
        # A job in the background inherits an ignored SIGINT.
        outer = signal.signal(signal.SIGINT, signal.default_int_handler)
        self.addCleanup(signal.signal, signal.SIGINT, outer)

    def test_threads_share_a_recognizer(self) -> None:
        recognizer = jebena.Recognizer(CAUSAL_MODEL)

        def work(count: int) -> list[tuple[str, float, float]]:
            stream, samples = recognizer.stream(RATE), with_pauses(count)
            heard = recognizer.transcribe(samples, RATE), *stream.accept(samples), *stream.finish()
            # A confidence's last bits may depend on what shares its batch.
            return [(word.text, word.start, word.end) for part in heard for word in part.words]

        counts = [1, 2, 3] * 3
        self.assertEqual(list(self.pool.map(work, counts)), [work(count) for count in counts])

    def test_python_runs_during_a_call_and_may_close_its_recognizer(self) -> None:
        recognizer = jebena.Recognizer(self.model)
        call = self.pool.submit(recognizer.transcribe, self.fifo)
        with self.fifo.open("wb") as writer:  # This returns once the library has opened it.
            recognizer.close()
            self.assertTrue(is_loaded(self.model))
            writer.write(WAV)
        self.assertEqual(call.result().text, WORDS)
        self.assertFalse(is_loaded(self.model))
        with self.assertRaisesRegex(ValueError, "closed"):
            recognizer.transcribe(SPEECH, RATE)

    def test_the_last_reference_frees_the_model_even_after_an_error(self) -> None:
        gc.disable()
        self.addCleanup(gc.enable)
        recognizer = jebena.Recognizer(self.model)
        with self.assertRaises(jebena.Error):
            recognizer.transcribe_batch([DIGITS / "tokens.txt"])
        with recognizer.stream(RATE) as stream:
            del recognizer
            stream.accept(SPEECH)
            self.assertEqual(stream.finish()[0].text, WORDS)
            self.assertTrue(is_loaded(self.model))
        join_other_threads()
        self.assertFalse(is_loaded(self.model))
        with self.assertRaisesRegex(ValueError, "closed"):
            stream.partial()

    def test_ctrl_c_ends_a_call_and_the_reading_of_its_audio(self) -> None:
        recognizer = jebena.Recognizer(self.model)
        is_interrupted = threading.Event()

        def speak_for_an_hour() -> None:
            with self.fifo.open("wb", buffering=0) as writer:
                press_ctrl_c()
                self.assertTrue(is_interrupted.wait(PATIENCE))
                writer.write(WAV)
                for _ in range(3600):
                    writer.write(bytes(2 * RATE))

        speaker = self.pool.submit(speak_for_an_hour)
        with self.assertRaises(KeyboardInterrupt):
            recognizer.transcribe(self.fifo)
        is_interrupted.set()
        self.assertIsInstance(speaker.exception(), BrokenPipeError)
        self.assertEqual(recognizer.transcribe(SPEECH, RATE).text, WORDS)

    def test_an_interrupted_stream_loses_no_word(self) -> None:
        recognizer, samples = jebena.Recognizer(self.model), with_pauses(8)
        with recognizer.stream(RATE) as stream:
            expected = stream.accept(samples) + stream.finish()
        self.assertEqual(len(expected), 8)
        accept, is_interrupted = lib.JebenaStreamAccept, threading.Event()

        def interrupt_and_accept(*args: object) -> object:
            press_ctrl_c()
            is_interrupted.wait(PATIENCE)
            return accept(*args)

        stream = recognizer.stream(RATE)
        with (
            mock.patch.object(lib, "JebenaStreamAccept", interrupt_and_accept),
            self.assertRaises(KeyboardInterrupt),
        ):
            stream.accept(samples)
        is_interrupted.set()
        self.assertEqual(stream.finish(), expected)

    def start(self, script: str) -> subprocess.Popen[str]:
        prelude = "import sys, threading, jebena\nrecognizer = jebena.Recognizer(sys.argv[1])\n"
        command = [sys.executable, "-c", prelude + script, str(self.model), str(self.fifo)]
        return subprocess.Popen([*command, DIGITS / "a.wav"], stderr=subprocess.PIPE, text=True)

    def test_ctrl_c_ends_a_script_without_waiting_for_its_call(self) -> None:
        process = self.start("recognizer.transcribe(sys.argv[2])")
        with self.fifo.open("wb"):
            process.send_signal(signal.SIGINT)
            self.assertRegex(process.communicate(timeout=PATIENCE)[1], "KeyboardInterrupt\n$")
        self.assertEqual(process.returncode, -signal.SIGINT)

    def test_a_script_ends_quietly_while_its_daemon_threads_work(self) -> None:
        process = self.start("""
def work():
    while True:
        recognizer.transcribe_batch([sys.argv[3]] * 20)
for _ in range(3):
    threading.Thread(target=work, daemon=True).start()
recognizer.transcribe(sys.argv[3])
""")
        self.assertEqual((process.communicate(timeout=PATIENCE)[1], process.returncode), ("", 0))

    def test_a_forked_child_may_use_the_recognizer(self) -> None:
        process = self.start("""
import multiprocessing
def work(path):
    return recognizer.transcribe(path)
expected = work(sys.argv[3])
with multiprocessing.get_context("fork").Pool(2) as pool:
    assert pool.map(work, [sys.argv[3]] * 2) == [expected] * 2
""")
        errors = process.communicate(timeout=PATIENCE)[1]
        self.assertEqual(process.returncode, 0, errors)
