"""The measurements. Each function gives some rows of the table."""

import json
import statistics
import sys
import time
from argparse import Namespace
from functools import partial
from pathlib import Path
from typing import NamedTuple

import replies
from model import Model, serve
from usage import Usage, disk_bytes, python_with, run

HERE = Path(__file__).parent
OPENEVOLVE = "0.4.1"
MODEL_SECONDS, IN_FLIGHT = 5, 8


class Row(NamedTuple):
    work: str
    ours: str
    peer: str
    target: str
    met: bool


def require(holds: bool, complaint: str) -> None:
    if not holds:
        sys.exit(f"the measurement is void: {complaint}")


def compile_times(options: Namespace, word: str, rounds: int) -> dict[str, float]:
    lines = run(options.build / "bench_compile", rounds, word).output.splitlines()[1:]
    return {name: float(ms) for ms, _, _, name in (line.split(maxsplit=3) for line in lines)}


def extension(options: Namespace, _: Path) -> list[Row]:
    built = run("tests/with_torch", "python", "bench/compile/torch_extension.py")
    seconds = float(built.output.split()[0])
    ms = compile_times(options, "plain", 21)["plain"]
    peer = f"a PyTorch extension: {seconds:.0f} s, or {round(1e3 * seconds / ms, -1):,.0f} times as long"
    return [Row("a new plain kernel, to loadable code", f"{ms:.0f} ms", peer, "80 ms", ms < 80)]


def compiles(options: Namespace, _: Path) -> list[Row]:
    seeds = compile_times(options, "/seeds/", 3)
    slowest, median = max(seeds.values()), statistics.median(seeds.values())
    late = [f"`{name.split('/')[0]}`" for name, ms in seeds.items() if ms >= 250]
    ours = f"{median:.0f} ms in the median, {slowest:.0f} ms at most"
    ours += f"; over the target: {', '.join(late)}" if late else ""
    cub = compile_times(options, "CUB", 5)["CUB"]
    return [
        Row(f"each of the {len(seeds)} bundled seeds", ours, "", "250 ms", not late),
        Row("a kernel with CUB", f"{cub:.0f} ms", "", "500 ms", cub < 500),
    ]


def evolve(options: Namespace, model: Model, out: Path) -> Usage:
    python = python_with(options.build / "openevolve", f"openevolve=={OPENEVOLVE}")
    files = ["problems/softmax/seeds/online.cu", HERE / "evaluator.py"]
    config = out.with_suffix(".yaml")
    config.write_text((HERE / "openevolve.yaml").read_text().format(url=model.url))
    settings = ["--config", config, "--output", out]
    command = [python, "-B", "-m", "openevolve.cli", *files, *settings]
    return run(*command, "--iterations", options.candidates)


def loop(options: Namespace, work: Path) -> list[Row]:
    count = options.candidates
    with serve(replies.mostly_right) as model:
        ours = run(options.build / "bench_loop", count, model.url, work / "ours")
        require(len(model.asked) == count, f"kernelite asked {len(model.asked)} times")
    with serve(replies.mostly_right) as model:
        peer = evolve(options, model, work / "peer")
        require(len(model.asked) == count, f"OpenEvolve asked {len(model.asked)} times")

    def megabytes(what: str, mine: float, theirs: float, times: int) -> Row:
        ratio = theirs / mine
        other = f"OpenEvolve: {theirs / 1e6:.0f} MB, or {ratio:.1f} times as much"
        return Row(what, f"{mine / 1e6:.1f} MB", other, f"{times} times", ratio >= times)

    disks = disk_bytes(work / "ours"), disk_bytes(work / "peer")
    each = f"the loop's CPU for each of {count:,} candidates"
    ms, peer_ms = (1e3 * usage.cpu_seconds / count for usage in (ours, peer))
    return [
        Row(each, f"{ms:.1f} ms", f"OpenEvolve: {peer_ms:.0f} ms", "5 ms", ms <= 5),
        megabytes("its peak memory", ours.peak_bytes, peer.peak_bytes, 4),
        megabytes("its disk", *disks, 10),
    ]


def optimize(options: Namespace, problem: str, model: Model, out: Path, *more: object) -> Usage:
    command = [options.build / "kernelite", "optimize", problem, "--device", "sim", "--out", out]
    asking = ["--model", "scripted", "--base-url", model.url]
    return run(*command, *asking, "--without", "tuning", "--seed", 1, "--json", *more)


def verdict_ms(options: Namespace, problem: str, out: Path) -> float:
    """With one job, the next request is sent once the verdict is stored."""
    count = 12
    with serve(partial(replies.wrong, problem)) as model:
        usage = optimize(options, problem, model, out, "--jobs", 1, "--budget", count)
    verdicts = json.loads(usage.output)["verdicts"]
    require(verdicts.get("wrong") == count, f"the verdicts on {problem} are {verdicts}")
    return 1e3 * statistics.median(b - a for a, b in zip(model.answered, model.asked[1:]))


def wrong(options: Namespace, work: Path) -> list[Row]:
    times = {problem: verdict_ms(options, problem, work / problem) for problem in replies.SEEDS}
    ours = ", ".join(f"{ms:.0f} ms for `{problem}`" for problem, ms in times.items())
    what = "a wrong candidate, from reply to verdict on `sim`"
    return [Row(what, ours, "", "300 ms", max(times.values()) < 300)]


def search(options: Namespace, work: Path) -> list[Row]:
    count, start = options.rounds * IN_FLIGHT, time.monotonic()
    with serve(replies.mostly_right, MODEL_SECONDS) as model:
        usage = optimize(options, "softmax", model, work, "--jobs", IN_FLIGHT, "--budget", count)
    verdicts = json.loads(usage.output)["verdicts"]
    require(verdicts.get("ok") == count - count // 4, f"the verdicts are {verdicts}")
    alone = options.rounds * MODEL_SECONDS
    what = f"a search of {count} replies of {MODEL_SECONDS} s each, {IN_FLIGHT} in flight"
    ours = f"{usage.seconds:.1f} s, or {usage.seconds / alone - 1:.1%} more"
    ours += f"; the seeds take the first {model.asked[0] - start:.1f} s"
    return [Row(what, ours, f"the model alone: {alone} s", "10%", usage.seconds <= 1.1 * alone)]


MEASUREMENTS = {measure.__name__: measure for measure in (extension, compiles, loop, wrong, search)}
