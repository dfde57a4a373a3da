"""Installs the last commit in both ways that users do, and runs `init` and `run` with each, outside the checkout.

The builds are debug and without the embedded model, to save time. That changes nothing about which files are found.
"""

import subprocess
import tempfile
from pathlib import Path

from harness import ROOT, repeval, require, serve

QUICK = ["--quiet", "--locked", "--no-default-features"]
REPLY = {"model": "simulated", "choices": [{"message": {"content": '{"team": "billing", "customer": null}'}}]}


def check(way: str, binary: Path, folder: Path) -> None:
    folder.mkdir()
    with serve(lambda _path, _body: (200, REPLY)) as address:
        (folder / ".env").write_text(f"VLLM_BASE_URL={address}\n")
        repeval(folder, "init", "suite", binary=binary)
        report = repeval(folder, "run", "suite", "--model", "vllm/simulated", binary=binary).stdout
    require("48 replied" in report, f"{way}: {report}")
    print(f"{way}: {repeval(folder, '--version', binary=binary).stdout.strip()} runs init and run")


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        # A new folder each time, or packages of an unchanged version are verified against stale siblings.
        target = ["--target-dir", str(scratch / "target")]
        install = ["cargo", "install", *QUICK, *target, "--debug", "--root", name, "--git", ROOT.as_uri(), "repeval"]
        subprocess.run(install, cwd=scratch, check=True)
        check("cargo install --git", scratch / "bin" / "repeval", scratch / "from-git")

        (scratch / "target" / "debug" / "repeval").unlink(missing_ok=True)
        package = ["cargo", "package", *QUICK, *target, "--workspace", "--exclude", "repeval-simulator"]
        subprocess.run([*package, "--allow-dirty"], cwd=ROOT, check=True)
        [binary] = (scratch / "target").glob("**/debug/repeval")
        check("cargo package", binary, scratch / "from-package")


if __name__ == "__main__":
    main()
