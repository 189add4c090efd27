#!/usr/bin/env python3
"""Measures asr-align and asr-segment on a long recording that is joined from LibriSpeech's clips.

The tools must be on the PATH. Each runs on one thread. An hour takes about 250 MB in WORK_DIR.
"""

import argparse
import bisect
import difflib
import os
import random
import subprocess
import sys
import wave
from dataclasses import dataclass
from pathlib import Path

RATE = 16000


@dataclass
class Clip:
    name: str
    words: list[str]
    start: float = 0
    end: float = 0


def measured(*command: object) -> tuple[float, float]:
    """Runs a tool, and returns its CPU seconds and its peak memory in MB."""
    process = subprocess.Popen([str(part) for part in command])
    _, status, usage = os.wait4(process.pid, 0)
    if status != 0:
        sys.exit(f"{command[0]} failed.")
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss * 1024 / 1e6


def rows(path: Path) -> list[list[str]]:
    return [line.split() for line in path.read_text().splitlines()]


def list_clips(corpus: Path, ids: Path | None) -> tuple[list[Clip], dict[str, Path]]:
    """The clips in runs of 12 of one chapter, with the chapters taking turns."""
    audio = {p.stem: p for p in corpus.rglob("*") if p.suffix in (".flac", ".opus", ".wav")}
    wanted = set(ids.read_text().split()) if ids else set(audio)
    ranked = [
        (place // 12, Clip(row[0], row[1:]))
        for path in sorted(corpus.rglob("*.trans.txt"))
        for place, row in enumerate(rows(path))
        if row[0] in wanted
    ]
    return [clip for _, clip in sorted(ranked, key=lambda pair: pair[0])], audio


def join(clips: list[Clip], audio: dict[str, Path], minutes: float, path: Path) -> list[Clip]:
    """Writes clips end to end until they last so long, and returns them with their times."""
    joined: list[Clip] = []
    scratch = path.parent / "clip.wav"
    with wave.open(str(path), "wb") as output:
        output.setparams((1, 2, RATE, 0, "NONE", ""))
        for clip in clips:
            start = output.tell() / RATE
            if start >= 60 * minutes:
                return joined
            (path.parent / "clip.scp").write_text(f"a {audio[clip.name]}\n")
            (path.parent / "out.scp").write_text(f"a {scratch}\n")
            subprocess.run(
                [
                    "extract-segments",
                    f"scp:{path.parent}/clip.scp",
                    "-",
                    f"scp:{path.parent}/out.scp",
                ],
                input=b"a a 0 -1\n",
                capture_output=True,
                check=True,
            )
            with wave.open(str(scratch)) as part:
                output.writeframes(part.readframes(part.getnframes()))
            scratch.unlink()
            joined.append(Clip(clip.name, clip.words, start, output.tell() / RATE))
    sys.exit(f"The clips last less than {minutes:g} minutes.")


def prose(sentences: list[list[str]]) -> str:
    lines = [" ".join(words).capitalize() + "." for words in sentences]
    return "".join(line + ("\n\n" if i % 5 == 4 else "\n") for i, line in enumerate(lines))


def align(model: Path, clips: list[Clip], audio: Path) -> list[tuple[float, Clip, str]]:
    """Aligns the exact text, and returns each word with its middle and its clip."""
    text, ctm = audio.with_suffix(".txt"), audio.with_suffix(".ctm")
    text.write_text(prose([clip.words for clip in clips]))
    seconds, memory = measured(
        "asr-align", "--num-threads=1", "--overwrite", model, audio, text, ctm
    )
    truth = [(clip, word) for clip in clips for word in clip.words]
    times = [(float(row[2]), float(row[2]) + float(row[3])) for row in rows(ctm)]
    pairs = list(zip(truth, times, strict=True))
    near = sum(c.start - 0.2 <= start and end <= c.end + 0.2 for (c, _), (start, end) in pairs)
    print(
        f"asr-align, {clips[-1].end / 60:.1f} min: {seconds:.1f} CPU s, "
        f"{memory - model.stat().st_size / 1e6:.0f} MB beyond the model's file; "
        f"{near} of {len(truth)} words within 0.2 s of their clip ({near / len(truth):.2%})"
    )
    # The clips' borders are certain, so they bound the times that stand for the truth.
    return [(min(max(sum(t) / 2, c.start), c.end), c, word) for (c, word), t in pairs]


def loosened(
    clips: list[Clip], spare: list[Clip], misread: float
) -> tuple[list[list[str]], set[str]]:
    """A text without a tenth of the sentences and with as many others, and the clips that it has.

    A share of its words is replaced, left out or followed by another.
    """
    chance = random.Random(1)
    count = round(len(clips) / 10)
    missing = set(chance.sample(range(len(clips)), count))
    sentences = [clip.words for i, clip in enumerate(clips) if i not in missing]
    for clip in chance.sample(spare, count):
        sentences.insert(chance.randrange(len(sentences) + 1), clip.words)
    pool = [word for clip in spare for word in clip.words]

    def read(word: str) -> list[str]:
        other = chance.choice(pool)
        return chance.choice([[other], [], [word, other]]) if chance.random() < misread else [word]

    sentences = [[new for word in words for new in read(word)] for words in sentences]
    return sentences, {clip.name for i, clip in enumerate(clips) if i not in missing}


def score_segments(data: Path, truth: list[tuple[float, Clip, str]], written: set[str]) -> None:
    """An utterance's truth is the words whose middles lie within it."""
    labels = {row[0]: row[1:] for row in rows(data / "text")}
    middles = [middle for middle, _, _ in truth]
    kept = wrong = wrong_utterances = 0
    for name, _, start, end in rows(data / "segments"):
        said = truth[bisect.bisect(middles, float(start)) : bisect.bisect(middles, float(end))]
        kept += sum(clip.name in written for _, clip, _ in said)
        edits = difflib.SequenceMatcher(None, [word for _, _, word in said], labels[name], False)
        errors = sum(
            max(i2 - i, j2 - j) for op, i, i2, j, j2 in edits.get_opcodes() if op != "equal"
        )
        wrong += errors
        wrong_utterances += errors > 0
    matching = sum(clip.name in written for _, clip, _ in truth)
    print(
        f"  kept {kept} of {matching} matching words ({kept / matching:.1%}); "
        f"{wrong} wrong ({wrong / sum(map(len, labels.values())):.2%} of the labels), "
        f"in {wrong_utterances} of {len(labels)} utterances"
    )


def segment(model: Path, source: Path, data: Path) -> None:
    (data / ".progress" / "finished").unlink(missing_ok=True)
    style = ["--case=upper", "--punctuation=remove"]
    seconds, memory = measured("asr-segment", "--num-threads=1", *style, model, source, data)
    beyond = memory - model.stat().st_size / 1e6
    print(f"asr-segment: {seconds:.1f} CPU s, {beyond:.0f} MB beyond the model's file")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", type=Path)
    parser.add_argument("librispeech", type=Path, help="a folder with clips and *.trans.txt")
    parser.add_argument("work_dir", type=Path)
    parser.add_argument("--ids", type=Path, help="a list of the clips to use")
    parser.add_argument("--minutes", type=float, default=60)
    parser.add_argument("--segment-model", type=Path, help="if not the one that aligns")
    parser.add_argument("--misread", type=float, default=0, help="the share of words to change")
    parser.add_argument("--unlabelled", action="store_true", help="also segment without a text")
    options = parser.parse_args()
    work = options.work_dir.resolve()
    for folder in ("loose", "bare"):
        (work / folder).mkdir(parents=True, exist_ok=True)
    clips, audio = list_clips(options.librispeech.resolve(), options.ids)

    short = join(clips, audio, options.minutes / 10, work / "short.wav")
    align(options.model, short, work / "short.wav")
    joined = join(clips, audio, options.minutes, work / "long.wav")
    truth = align(options.model, joined, work / "long.wav")

    model = options.segment_model or options.model
    sentences, written = loosened(joined, clips[len(joined) :], options.misread)
    for folder in ("loose", "bare"):
        (work / folder / "wav.scp").write_text(f"long {work}/long.wav\n")
    (work / "loose" / "text").write_text(f"long {' '.join(prose(sentences).split())}\n")
    segment(model, work / "loose", work / "from_text")
    score_segments(work / "from_text", truth, written)
    if options.unlabelled:
        segment(model, work / "bare", work / "from_model")
        score_segments(work / "from_model", truth, {clip.name for clip in joined})


if __name__ == "__main__":
    main()
