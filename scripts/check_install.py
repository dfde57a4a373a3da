"""Installs the last commit in both ways that users do, and runs `init` and `run` with each, outside the checkout.

The builds are debug and without the embedded model, to save time. That changes nothing about which files are found.
"""

import subprocess
import tempfile
from pathlib import Path

from harness import ROOT, repeval, require, serve

REPLY = {"model": "simulated", "choices": [{"message": {"content": '{"team": "billing", "customer": null}'}}]}


def check(way: str, binary: Path, folder: Path) -> None:
    folder.mkdir()
    with serve(lambda _path, _body: (200, REPLY)) as address:
        (folder / ".env").write_text(f"VLLM_BASE_URL={address}\n")
        repeval(folder, "init", "suite", binary=binary)
        report = repeval(folder, "run", "suite", "--model", "vllm/simulated", binary=binary).stdout
    require("48 replied" in report, f"{way}: {report}")
    print(f"{way}: {repeval(folder, '--version', binary=binary).stdout.strip()} runs init and run")


def build_package(scratch: Path, target: Path) -> Path:
    """Builds once from the unpacked archives. Cargo's own verifying would rebuild the dependencies for every crate."""
    flags = ["--quiet", "--target-dir", str(target)]
    package = ["cargo", "package", *flags, "--locked", "--no-verify", "--allow-dirty", "--workspace"]
    subprocess.run([*package, "--exclude", "repeval-simulator"], cwd=ROOT, check=True)
    folders = {}
    for archive in (target / "package").glob("*.crate"):
        subprocess.run(["tar", "-xzf", archive], cwd=scratch, check=True)
        folders[archive.stem.rsplit("-", 1)[0]] = scratch / archive.stem
    command = folders.pop("repeval")
    siblings = [f'--config=patch.crates-io.{name}.path="{folder}"' for name, folder in folders.items()]
    binary = target / "debug" / "repeval"
    binary.unlink(missing_ok=True)
    subprocess.run(["cargo", "build", *flags, "--no-default-features", *siblings], cwd=command, check=True)
    return binary


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        target = scratch / "target"
        flags = ["--quiet", "--locked", "--no-default-features", "--debug", "--target-dir", str(target), "--root", name]
        subprocess.run(["cargo", "install", *flags, "--git", ROOT.as_uri(), "repeval"], cwd=scratch, check=True)
        check("cargo install --git", scratch / "bin" / "repeval", scratch / "from-git")
        check("cargo package", build_package(scratch, target), scratch / "from-package")


if __name__ == "__main__":
    main()
