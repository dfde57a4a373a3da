"""Builds a wheel and a plain archive of the binary for this system, into dist/.

On Linux they need only glibc 2.17, whatever this machine has, since Zig links them.

Usage: package.py, after `pip install -r scripts/requirements-package.txt`
"""

import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

from harness import ROOT, scratch_folder

DIST = ROOT / "dist"
FOR_OLD_GLIBC = ["--zig", "--compatibility", "manylinux_2_17"]


def build_wheel() -> Path:
    flags = FOR_OLD_GLIBC if sys.platform == "linux" else []
    with scratch_folder() as folder:
        command = ["maturin", "build", "--release", "--out", str(folder), *flags]
        subprocess.run(command, cwd=ROOT, check=True)
        [wheel] = folder.iterdir()
        return Path(shutil.copy(wheel, DIST))


def build_archive(wheel: Path) -> Path:
    """It has the wheel's own binary, so that both are known to be the same."""
    project, version, _python, _abi, platforms = wheel.stem.split("-")
    name = f"{project}-{version}-{platforms.split('.')[0]}"
    with scratch_folder() as folder, zipfile.ZipFile(wheel) as packed:
        contents = folder / name
        contents.mkdir()
        [member] = [each for each in packed.namelist() if ".data/scripts/" in each]
        binary = contents / Path(member).name
        binary.write_bytes(packed.read(member))
        binary.chmod(0o755)
        shutil.copy(ROOT / "LICENSE", contents)
        form = "zip" if sys.platform == "win32" else "gztar"
        return Path(shutil.make_archive(str(DIST / name), form, folder, name))


def main() -> None:
    DIST.mkdir(exist_ok=True)
    wheel = build_wheel()
    print(wheel)
    print(build_archive(wheel))


if __name__ == "__main__":
    main()
