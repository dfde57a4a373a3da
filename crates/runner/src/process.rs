//! Starts the programs that a suite names: without a shell, without the keys, in a folder of their frozen files.

use std::ffi::OsString;
use std::fs;
use std::path::{Component, Path, PathBuf};
use std::process::Stdio;

use repeval_core::{Command, FrozenFile, Sandbox};
use tempfile::TempDir;

use crate::Error;

/// Gives the bytes of a frozen file.
pub type ReadFile<'a> = &'a dyn Fn(&FrozenFile) -> Result<Vec<u8>, Error>;

/// All that an unsandboxed program inherits: enough to find an interpreter or a Docker engine.
const INHERITED: [&str; 11] = [
    "PATH",
    "HOME",
    "LANG",
    "LC_ALL",
    "TMPDIR",
    "TZ",
    "VIRTUAL_ENV",
    "DOCKER_HOST",
    "XDG_RUNTIME_DIR",
    "SYSTEMROOT",
    "PATHEXT",
];

/// All of this machine that a sandboxed program sees, read-only.
const SYSTEM: [&str; 7] = [
    "/usr",
    "/bin",
    "/sbin",
    "/lib",
    "/lib64",
    "/etc/alternatives",
    "/etc/ld.so.cache",
];
const SANDBOX_PATH: &str = "/usr/local/bin:/usr/bin:/bin";
const SANDBOX_FOLDER: &str = "/work";

pub(crate) struct Program {
    pub(crate) command: Command,
    sandbox: Sandbox,
    folder: TempDir,
}

impl Program {
    /// `owner` names what runs it, for messages.
    pub(crate) fn prepare(
        owner: &str,
        command: &Command,
        sandbox: Sandbox,
        files: ReadFile<'_>,
        allowed: bool,
    ) -> Result<Self, Error> {
        let fail = |reason: String| {
            Error::Setup(format!("{owner} runs `{}`{reason}", command.run.join(" ")))
        };
        if !allowed {
            return Err(fail(": if you trust it, pass --allow-commands".to_owned()));
        }
        let folder = tempfile::Builder::new()
            .prefix("repeval-")
            .tempdir()
            .map_err(|error| fail(format!(", which needs a temporary folder: {error}")))?;
        for file in &command.files {
            unpack(folder.path(), &file.path, &files(file)?).map_err(|error| {
                fail(format!(", but {} cannot be unpacked: {error}", file.path))
            })?;
        }
        let program = Self {
            command: command.clone(),
            sandbox,
            folder,
        };
        if sandbox == Sandbox::Bubblewrap {
            program.try_sandbox().map_err(|reason| {
                fail(format!(" in a sandbox, but bubblewrap does not work here ({reason}); install it, or give the tool sandbox = \"none\""))
            })?;
        }
        match (program.executable(), sandbox) {
            (Some(_), _) => Ok(program),
            (None, Sandbox::None) => Err(fail(
                ", but that program is neither among its files nor on the PATH".to_owned(),
            )),
            (None, Sandbox::Bubblewrap) => Err(fail(format!(
                ", but the sandbox has only its files and the programs in {SANDBOX_PATH}"
            ))),
        }
    }

    fn executable(&self) -> Option<PathBuf> {
        let name = Path::new(self.command.run.first()?);
        let (search, own_folder) = match self.sandbox {
            Sandbox::Bubblewrap => (SANDBOX_PATH.into(), Path::new(SANDBOX_FOLDER)),
            Sandbox::None => (
                std::env::var_os("PATH").unwrap_or_default(),
                self.folder.path(),
            ),
        };
        if name.is_relative() && self.folder.path().join(name).is_file() {
            return Some(own_folder.join(name));
        }
        let is_visible = |path: &PathBuf| {
            self.sandbox == Sandbox::None || SYSTEM.iter().any(|folder| path.starts_with(folder))
        };
        let exists = |path: &PathBuf| {
            path.is_file()
                || path
                    .with_extension(std::env::consts::EXE_EXTENSION)
                    .is_file()
        };
        std::env::split_paths::<OsString>(&search)
            .map(|folder| folder.join(name))
            .filter(is_visible)
            .find(exists)
    }

    fn try_sandbox(&self) -> Result<(), String> {
        let output = self
            .wrap(Path::new("true"))
            .output()
            .map_err(|error| error.to_string())?;
        if output.status.success() {
            Ok(())
        } else {
            Err(String::from_utf8_lossy(&output.stderr).trim().to_owned())
        }
    }

    /// With all three streams piped.
    pub(crate) fn process(&self) -> std::process::Command {
        let mut process = self.wrap(&self.executable().unwrap_or_default());
        process.args(self.command.run.iter().skip(1));
        process
    }

    fn wrap(&self, executable: &Path) -> std::process::Command {
        let mut process = match self.sandbox {
            Sandbox::None => {
                let mut process = std::process::Command::new(executable);
                process.env_clear().envs(
                    INHERITED
                        .iter()
                        .filter_map(|name| Some((name, std::env::var_os(name)?))),
                );
                process
            }
            Sandbox::Bubblewrap => {
                let path = std::env::var_os("PATH").unwrap_or_default();
                let bwrap = std::env::split_paths(&path)
                    .map(|folder| folder.join("bwrap"))
                    .find(|bwrap| bwrap.is_file());
                let mut process =
                    std::process::Command::new(bwrap.unwrap_or_else(|| "/usr/bin/bwrap".into()));
                process.env_clear().envs([
                    ("PATH", SANDBOX_PATH),
                    ("HOME", "/tmp"),
                    ("LANG", "C.UTF-8"),
                ]);
                process.args([
                    "--unshare-all",
                    "--die-with-parent",
                    "--new-session",
                    "--cap-drop",
                    "ALL",
                ]);
                process.args(SYSTEM.iter().flat_map(|path| ["--ro-bind-try", path, path]));
                process.args([
                    "--proc",
                    "/proc",
                    "--dev",
                    "/dev",
                    "--size",
                    "67108864",
                    "--tmpfs",
                    "/tmp",
                    "--ro-bind",
                ]);
                process.arg(self.folder.path()).args([
                    SANDBOX_FOLDER,
                    "--chdir",
                    SANDBOX_FOLDER,
                    "--remount-ro",
                    "/",
                    "--",
                ]);
                process.arg(executable);
                process
            }
        };
        // Python would otherwise hold its answer in a buffer.
        process
            .env("PYTHONUNBUFFERED", "1")
            .current_dir(self.folder.path());
        process
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped());
        // A group of its own keeps the terminal's Ctrl-C from it, and lets a timeout end its children too.
        #[cfg(unix)]
        std::os::unix::process::CommandExt::process_group(&mut process, 0);
        process
    }
}

/// Ends a process that has not been waited for yet, and all that it started.
pub(crate) fn kill_group(id: u32) {
    #[cfg(unix)]
    if let Some(group) = i32::try_from(id)
        .ok()
        .and_then(rustix::process::Pid::from_raw)
    {
        let _ = rustix::process::kill_process_group(group, rustix::process::Signal::KILL);
    }
    #[cfg(not(unix))]
    let _ = id;
}

fn unpack(folder: &Path, name: &str, bytes: &[u8]) -> std::io::Result<()> {
    // The name comes from a run file, which may come from a stranger.
    if !Path::new(name)
        .components()
        .all(|part| matches!(part, Component::Normal(_)))
    {
        return Err(std::io::Error::other(
            "its path leaves the command's folder",
        ));
    }
    let path = folder.join(name);
    fs::create_dir_all(path.parent().unwrap_or(folder))?;
    fs::write(&path, bytes)?;
    #[cfg(unix)]
    fs::set_permissions(&path, std::os::unix::fs::PermissionsExt::from_mode(0o755))?;
    Ok(())
}
