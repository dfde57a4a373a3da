"""Measures the time and the memory that a command takes."""

import os
import statistics
import subprocess
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from harness import require

ROUNDS = 3
MB_PER_KIB = 1024 / 1e6

# The file in a command's folder that gets its stderr.
LOG = "log"


@dataclass
class Usage:
    wall_s: float
    cpu_s: float
    peak_mb: float

    def __str__(self) -> str:
        return (
            f"{self.wall_s:.2f} s wall, {self.cpu_s:.2f} s CPU, {self.peak_mb:.0f} MB"
        )


def measure(folder: Path, *command: str | Path) -> Usage:
    """By GNU time: a child of this process would start with this one's peak memory."""
    timed = ["/usr/bin/time", "-o", "usage", "-f", "%U %S %M", *map(str, command)]
    environment = os.environ | {"HF_HUB_OFFLINE": "1", "HF_HOME": str(folder / "hf")}
    started = time.monotonic()
    with (folder / LOG).open("w") as log:
        done = subprocess.run(
            timed,
            cwd=folder,
            env=environment,
            stdout=subprocess.DEVNULL,
            stderr=log,
            check=False,
        )
    wall_s = time.monotonic() - started

    last_words = (folder / LOG).read_text()[-2000:]
    require(
        done.returncode == 0, f"{command} exited with {done.returncode}:\n{last_words}"
    )
    user_s, system_s, peak_kib = map(float, (folder / "usage").read_text().split())
    return Usage(wall_s, cpu_s=user_s + system_s, peak_mb=peak_kib * MB_PER_KIB)


def median(measure_once: Callable[[], Usage]) -> Usage:
    return middle_of([measure_once() for _ in range(ROUNDS)])


def middle_of(usages: Sequence[Usage]) -> Usage:
    return Usage(
        wall_s=statistics.median(usage.wall_s for usage in usages),
        cpu_s=statistics.median(usage.cpu_s for usage in usages),
        peak_mb=statistics.median(usage.peak_mb for usage in usages),
    )
