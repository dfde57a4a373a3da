//! Starts a program: without a shell, without the keys, and in a folder of its frozen files.

use std::path::{Component, Path, PathBuf};
use std::process::Stdio;
use std::time::Duration;
use std::{env, fs, io};

use repeval_core::{Command, FrozenFile, Sandbox};
use tempfile::TempDir;

use super::sandbox;
use crate::error::{Error, ProgramProblem};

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

pub(crate) struct Program {
    pub(super) command: Command,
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
        is_allowed: bool,
    ) -> Result<Self, Error> {
        let refuse = |problem| Error::Program {
            owner: owner.to_owned(),
            command: command.run.join(" "),
            problem,
        };
        if !is_allowed {
            return Err(refuse(ProgramProblem::NotAllowed));
        }
        let folder = TempDir::with_prefix("repeval-")
            .map_err(|error| refuse(ProgramProblem::NoFolder(error)))?;
        for file in &command.files {
            let bytes = files(file)?;
            if let Err(error) = unpack(folder.path(), &file.path, &bytes) {
                let file = file.path.clone();
                return Err(refuse(ProgramProblem::Unpacking { file, error }));
            }
        }
        let program = Self {
            command: command.clone(),
            sandbox,
            folder,
        };
        program.check().map_err(refuse)?;
        Ok(program)
    }

    pub(super) fn timeout(&self) -> Duration {
        Duration::try_from_secs_f64(self.command.timeout_s).unwrap_or_default()
    }

    /// With all three streams piped.
    pub(super) fn process(&self) -> std::process::Command {
        let executable = self.executable().unwrap_or_default();
        let mut process = match self.sandbox {
            Sandbox::Bubblewrap => sandbox::command(&executable, self.folder.path()),
            Sandbox::None => unconfined(&executable),
        };
        process.args(self.command.run.iter().skip(1));
        process.current_dir(self.folder.path());
        // Python would otherwise hold its answer in a buffer.
        process.env("PYTHONUNBUFFERED", "1");
        process.stdin(Stdio::piped());
        process.stdout(Stdio::piped());
        process.stderr(Stdio::piped());
        repeval_system::lead_a_group(&mut process);
        process
    }

    fn check(&self) -> Result<(), ProgramProblem> {
        if self.sandbox == Sandbox::Bubblewrap {
            sandbox::check(self.folder.path())?;
        }
        if self.executable().is_some() {
            return Ok(());
        }
        Err(match self.sandbox {
            Sandbox::None => ProgramProblem::NotOnPath,
            Sandbox::Bubblewrap => ProgramProblem::NotInSandbox {
                path: sandbox::PATH,
            },
        })
    }

    /// As the program itself sees it. Its own files come before the `PATH`.
    fn executable(&self) -> Option<PathBuf> {
        let name = Path::new(self.command.run.first()?);
        let is_own = name.is_relative() && self.folder.path().join(name).is_file();
        match self.sandbox {
            Sandbox::None if is_own => Some(self.folder.path().join(name)),
            Sandbox::Bubblewrap if is_own => Some(Path::new(sandbox::FOLDER).join(name)),
            Sandbox::None => env::split_paths(&env::var_os("PATH").unwrap_or_default())
                .map(|folder| folder.join(name))
                .find(|path| exists(path)),
            Sandbox::Bubblewrap => env::split_paths(sandbox::PATH)
                .map(|folder| folder.join(name))
                .find(|path| sandbox::can_see(path) && exists(path)),
        }
    }
}

fn unconfined(executable: &Path) -> std::process::Command {
    let mut process = std::process::Command::new(executable);
    process.env_clear();
    for name in INHERITED {
        if let Some(value) = env::var_os(name) {
            process.env(name, value);
        }
    }
    process
}

fn exists(executable: &Path) -> bool {
    executable.is_file()
        || executable
            .with_extension(env::consts::EXE_EXTENSION)
            .is_file()
}

fn unpack(folder: &Path, name: &str, bytes: &[u8]) -> io::Result<()> {
    // The name comes from a run file, which may come from a stranger.
    let stays_inside = Path::new(name)
        .components()
        .all(|part| matches!(part, Component::Normal(_)));
    if !stays_inside {
        return Err(io::Error::other("its path leaves the command's folder"));
    }
    let path = folder.join(name);
    fs::create_dir_all(path.parent().unwrap_or(folder))?;
    fs::write(&path, bytes)?;
    repeval_system::make_executable(&path)
}
