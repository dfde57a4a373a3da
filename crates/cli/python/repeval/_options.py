"""The keywords that each function takes. `repeval COMMAND --help` explains them."""

import os
from collections.abc import Mapping
from typing import Literal, TypedDict

File = str | os.PathLike[str]
#: For a flag that may be repeated.
Several = str | list[str] | tuple[str, ...]

Table = Literal[
    "trials",
    "calls",
    "rates",
    "metrics",
    "ranks",
    "repeats",
    "causes",
    "fields",
    "confusion",
    "classes",
    "cost",
]


class GateOptions(TypedDict, total=False):
    gate: Several
    allow_errors: bool


class LaunchOptions(GateOptions, total=False):
    concurrency: int
    budget: float | str
    timeout: float
    retries: int
    outage: float
    count_rejections: bool
    batch: bool
    batch_size: int
    no_batch: bool
    allow_host: Several
    allow_commands: bool


class ResumeOptions(LaunchOptions, total=False):
    retry_errors: bool


class RunOptions(LaunchOptions, total=False):
    model: Several
    repeats: int
    temperature: float | Literal["omit"]
    max_output_tokens: int
    capabilities: File
    allow_outside_files: bool
    out: File
    reuse: File | list[File]
    shard: str
    task: Several
    family: Several
    condition: Several
    tag: Several | Mapping[str, str]
    failed_in: File
    limit: int
    sample: int


class ImportOptions(GateOptions, total=False):
    map: Several | Mapping[str, str]
    blank: Literal["unjudged", "null"]
    verifier: File
    scorer: str
    model: str
    condition: str
    family: str
    name: str
    skip_broken: bool
    allow_commands: bool
    out: File


class RescoreOptions(TypedDict, total=False):
    verifier: File
    labels: File | Mapping[str, File]
    name: str
    allow_commands: bool


class ViewOptions(TypedDict, total=False):
    by: Several
    metric: str


class CompareOptions(GateOptions, ViewOptions, total=False):
    pool: bool
    no_worse: float
    allow_missing: bool
    allow_reused: bool
