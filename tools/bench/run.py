"""Times Jebena and its peers in turn, and prints a Markdown table. `make bench` runs it."""

import argparse
import os
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from harness import data_case, own_cases, parakeet_case, peer_cases, scaling_cases, table
from harness.peers import Peers
from harness.session import Session
from harness.sides import BenchError

Case = Callable[[Session], list[table.Row]]

USUAL_CASES: dict[str, Case] = {
    "zipformer": peer_cases.zipformer,
    "bf16": peer_cases.bf16,
    "an4": peer_cases.an4,
    "conformer": peer_cases.conformer,
    "encoder": peer_cases.encoder,
    "parakeet": parakeet_case.parakeet,
    "parakeet-bf16": parakeet_case.parakeet_bf16,
    "loss": peer_cases.loss,
    "fbank": peer_cases.fbank,
    "beam": own_cases.beam,
    "start": own_cases.start,
    "train-threads": own_cases.train_threads,
    "decode-threads": own_cases.decode_threads,
    "clip-threads": parakeet_case.clip_threads,
}
CASES: dict[str, Case] = {
    **USUAL_CASES,
    "utterances": scaling_cases.utterances,
    "batch": scaling_cases.batch,
    "recording": scaling_cases.recording,
    "loader": data_case.loader,
    "data-wait": data_case.data_wait,
    "native": own_cases.native,
}


def folder(text: str) -> Path:
    return Path(text).expanduser().resolve()


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        description=__doc__,
        epilog="cases:\n" + "\n".join(f"  {name:16}{case.__doc__}" for name, case in CASES.items()),
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument(
        "cases", nargs="*", help=f"'usual', the default, is the first {len(USUAL_CASES)} below"
    )
    parser.add_argument("--build", type=folder, required=True, help="the build folder")
    parser.add_argument("--peers", type=folder, required=True, help="from install_peers.sh")
    parser.add_argument("--icefall", type=folder, help="a checkout of icefall")
    parser.add_argument("--data", type=folder, help="a data directory, for data-wait")
    parser.add_argument("--native", type=folder, help="a build with -march=native, for native")
    parser.add_argument("--parakeet-cli", type=folder, help="whisper.cpp's program, for parakeet")
    parser.add_argument("--parakeet-cli-model", type=folder, help="its model of Parakeet v3")
    parser.add_argument("--runs", type=int, default=5, help="turns of each side")
    parser.add_argument("--quick", action="store_true", help="tiny shapes, to try the harness")
    given = parser.parse_args()

    names = (USUAL_CASES if name == "usual" else [name] for name in given.cases or ["usual"])
    given.cases = [name for group in names for name in group]
    for name in given.cases:
        if name not in CASES:
            parser.error(f"There is no case {name}. The cases are: usual {' '.join(CASES)}")
    if given.runs < 1:
        parser.error(f"RUNS must be at least 1, but is {given.runs}.")
    if given.icefall and not (given.icefall / "egs/librispeech/ASR/zipformer").is_dir():
        parser.error(f"{given.icefall} is no checkout of icefall.")
    if "data-wait" in given.cases and not (given.data and (given.data / "wav.scp").is_file()):
        parser.error("data-wait needs DATA=DIR, a data directory with a wav.scp.")
    if "native" in given.cases and not (given.native and is_native_build(given.native)):
        parser.error("native needs NATIVE=DIR, a build folder with -march=native.")
    if bool(given.parakeet_cli) != bool(given.parakeet_cli_model):
        parser.error("Give both PARAKEET_CLI=PROGRAM and PARAKEET_CLI_MODEL=FILE, or neither.")
    return given


def is_native_build(build: Path) -> bool:
    cache = build / "CMakeCache.txt"
    return cache.is_file() and "-march=native" in cache.read_text()


def caption(session: Session) -> str:
    lines = Path("/proc/cpuinfo").read_text().splitlines()
    names = (line.partition(": ")[2] for line in lines if line.startswith("model name"))
    text = (
        f"{next(names, os.uname().machine)}, {len(os.sched_getaffinity(0))} cores; "
        f"{session.runs} {'turn' if session.runs == 1 else 'turns'} for each side."
    )
    return text + (" QUICK: the work is smaller than the rows say." if session.quick else "")


def main() -> int:
    given = parse_arguments()
    if (load := os.getloadavg()[0]) > 1:
        print(f"The load is {load:.1f}. Other work will spoil the figures.", file=sys.stderr)
    rows: list[table.Row] = []
    failed = []
    with tempfile.TemporaryDirectory(prefix="jebena-bench-") as scratch:
        session = Session(
            build=given.build,
            scratch=Path(scratch),
            peers=Peers(given.peers, given.icefall),
            runs=given.runs,
            quick=given.quick,
            data=given.data,
            native=given.native,
            parakeet_cli=given.parakeet_cli and (given.parakeet_cli, given.parakeet_cli_model),
        )
        for name in given.cases:
            print(f"{name}: {CASES[name].__doc__}", file=sys.stderr)
            start = time.perf_counter()
            try:
                with session.workers:
                    rows += CASES[name](session)
            except (BenchError, OSError) as error:
                print(f"  {error}", file=sys.stderr)
                rows.append(table.Row(name, f"**FAILED**: {str(error).splitlines()[0]}"))
                failed.append(name)
            print(f"  took {time.perf_counter() - start:.0f} s", file=sys.stderr)
    print(f"\n{caption(session)}\n\n{table.markdown(rows)}")
    if failed:
        print(f"\nFailed: {' '.join(failed)}", file=sys.stderr)
    return 1 if failed else 0


if __name__ == "__main__":
    try:
        sys.exit(main())
    except KeyboardInterrupt:
        sys.exit(130)
