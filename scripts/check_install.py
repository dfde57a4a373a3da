"""Installs the last commit from its source in each way, and runs `init` and `run`.

Each runs outside the checkout. The builds are debug and without the embedded model, to
save time. That changes nothing about which files are found.
"""

import os
import subprocess
import venv
from pathlib import Path

from harness import ROOT, repeval, require, scratch_folder, serve_as_vllm

REPLY = '{"team": "billing", "customer": null}'


def check(way: str, binary: Path, folder: Path) -> None:
    folder.mkdir()
    with serve_as_vllm(folder, REPLY):
        repeval(folder, "init", "suite", binary=binary)
        run = repeval(
            folder, "run", "suite", "--model", "vllm/simulated", binary=binary
        )
    require("48 replied" in run.stdout, f"{way}: {run.stdout}")
    version = repeval(folder, "--version", binary=binary).stdout.strip()
    print(f"{way}: {version} runs init and run")


def cargo(folder: Path, target: Path, *arguments: str) -> None:
    command = ["cargo", *arguments, "--quiet", "--target-dir", str(target)]
    subprocess.run(command, cwd=folder, check=True)


def install_from_git(scratch: Path, target: Path) -> Path:
    flags = ["--locked", "--no-default-features", "--debug", "--root", str(scratch)]
    cargo(scratch, target, "install", *flags, "--git", ROOT.as_uri(), "repeval")
    return scratch / "bin" / "repeval"


def install_with_pip(scratch: Path, target: Path) -> Path:
    environment = scratch / "environment"
    venv.create(environment, with_pip=True)
    variables = {
        "CARGO_TARGET_DIR": str(target),
        "MATURIN_PEP517_ARGS": "--profile dev --no-default-features",
    }
    pip = environment / "bin" / "pip"
    command = [str(pip), "install", "--quiet", f"git+{ROOT.as_uri()}"]
    subprocess.run(command, cwd=scratch, env=os.environ | variables, check=True)
    return environment / "bin" / "repeval"


def unpack_packages(scratch: Path, target: Path) -> dict[str, Path]:
    """Each crate's folder, by its name."""
    # Cargo's own verifying would rebuild the dependencies for every crate.
    flags = ["--locked", "--no-verify", "--allow-dirty", "--workspace"]
    cargo(ROOT, target, "package", *flags, "--exclude", "repeval-simulator")
    folders = {}
    for archive in (target / "package").glob("*.crate"):
        subprocess.run(["tar", "-xzf", archive], cwd=scratch, check=True)
        name, _version = archive.stem.rsplit("-", 1)
        folders[name] = scratch / archive.stem
    return folders


def build_from_packages(scratch: Path, target: Path) -> Path:
    libraries = unpack_packages(scratch, target)
    program = libraries.pop("repeval")
    patches = [
        f'--config=patch.crates-io.{name}.path="{folder}"'
        for name, folder in libraries.items()
    ]
    binary = target / "debug" / "repeval"
    binary.unlink(missing_ok=True)
    cargo(program, target, "build", "--no-default-features", *patches)
    return binary


def main() -> None:
    with scratch_folder() as scratch:
        target = scratch / "target"
        installed = install_from_git(scratch, target)
        check("cargo install --git", installed, scratch / "from-git")
        from_pip = install_with_pip(scratch, target)
        check("pip install git+URL", from_pip, scratch / "from-pip")
        packaged = build_from_packages(scratch, target)
        check("cargo package", packaged, scratch / "from-package")


if __name__ == "__main__":
    main()
