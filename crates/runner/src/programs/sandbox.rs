//! Confines a program with bubblewrap: no network, and only the system's programs and its own
//! files, all read-only.

use std::path::{Path, PathBuf};
use std::process::Command;

use crate::error::ProgramProblem;

/// The `PATH` inside.
pub(super) const PATH: &str = "/usr/local/bin:/usr/bin:/bin";
/// Where the program's files are, inside.
pub(super) const FOLDER: &str = "/work";
/// All of this machine that can be seen from inside.
const SYSTEM: [&str; 7] = [
    "/usr",
    "/bin",
    "/sbin",
    "/lib",
    "/lib64",
    "/etc/alternatives",
    "/etc/ld.so.cache",
];
const TEMPORARY_BYTES: u64 = 64 << 20;

pub(super) fn can_see(path: &Path) -> bool {
    SYSTEM.iter().any(|folder| path.starts_with(folder))
}

/// Runs `executable`, a path as seen from inside, among the files of `folder`.
pub(super) fn command(executable: &Path, folder: &Path) -> Command {
    let mut process = Command::new(bubblewrap());
    process.env_clear();
    process.envs([("PATH", PATH), ("HOME", "/tmp"), ("LANG", "C.UTF-8")]);
    process.args(["--unshare-all", "--die-with-parent", "--new-session"]);
    process.args(["--cap-drop", "ALL"]);
    for path in SYSTEM {
        process.args(["--ro-bind-try", path, path]);
    }
    process.args(["--proc", "/proc"]);
    process.args(["--dev", "/dev"]);
    process.args(["--size", &TEMPORARY_BYTES.to_string(), "--tmpfs", "/tmp"]);
    process.arg("--ro-bind").arg(folder).arg(FOLDER);
    process.args(["--chdir", FOLDER]);
    process.args(["--remount-ro", "/"]);
    process.arg("--").arg(executable);
    process
}

/// Containers often forbid the namespaces that bubblewrap needs.
pub(super) fn check(folder: &Path) -> Result<(), ProgramProblem> {
    let reason = match command(Path::new("true"), folder).output() {
        Ok(output) if output.status.success() => return Ok(()),
        Ok(output) => String::from_utf8_lossy(&output.stderr).trim().to_owned(),
        Err(error) => error.to_string(),
    };
    Err(ProgramProblem::NoSandbox { reason })
}

/// It is looked for here, since the process is started with the sandbox's own `PATH`.
fn bubblewrap() -> PathBuf {
    let path = std::env::var_os("PATH").unwrap_or_default();
    std::env::split_paths(&path)
        .map(|folder| folder.join("bwrap"))
        .find(|candidate| candidate.is_file())
        .unwrap_or_else(|| "/usr/bin/bwrap".into())
}
