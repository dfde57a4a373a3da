//! Files, processes and signals on Linux and macOS.

use std::fs::{self, File, Permissions};
use std::io;
use std::os::fd::AsFd;
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::Command;

use rustix::process::{self, Pid, Resource};
use tokio::signal::unix::{Signal, SignalKind, signal};

/// Gives a temporary file the mode of any new file. By default, only its owner could read it.
pub fn as_any_new_file(builder: &mut tempfile::Builder<'_, '_>) {
    builder.permissions(Permissions::from_mode(0o666));
}

/// Keeps other users out of a temporary folder.
pub fn as_private_folder(builder: &mut tempfile::Builder<'_, '_>) {
    builder.permissions(Permissions::from_mode(0o700));
}

pub fn make_executable(path: &Path) -> io::Result<()> {
    fs::set_permissions(path, Permissions::from_mode(0o755))
}

pub fn symlink(original: &Path, link: &Path) -> io::Result<()> {
    std::os::unix::fs::symlink(original, link)
}

/// Whether `path` still names the open `file`.
pub fn is_at(file: &File, path: &Path) -> bool {
    let Ok(held) = file.metadata() else {
        return false;
    };
    fs::metadata(path).is_ok_and(|named| named.ino() == held.ino())
}

/// How many files this process may have open, if there is a limit.
pub fn open_file_limit() -> Option<u64> {
    process::getrlimit(Resource::Nofile).current
}

/// Raises the limit on open files towards `wanted`, as far as it is allowed to go.
pub fn raise_open_file_limit(wanted: u64) {
    let mut limit = process::getrlimit(Resource::Nofile);
    let wanted = limit.maximum.unwrap_or(u64::MAX).min(wanted);
    if limit.current.is_some_and(|current| current < wanted) {
        limit.current = Some(wanted);
        // If this fails, `open_file_limit` tells.
        let _ = process::setrlimit(Resource::Nofile, limit);
    }
}

/// Linux stalls a process that has threads for some milliseconds each time that its table of open
/// files must grow, which would count in the latency of the first calls. So this grows the table
/// while there is only one thread.
pub fn make_room_for_connections() {
    const FILES: i32 = 1000;

    // Under a lower limit on open files, there is little growing to do.
    let _ = rustix::io::fcntl_dupfd_cloexec(io::stderr(), FILES);
}

/// A group of its own keeps the terminal's Ctrl-C from a program, and lets a timeout end its
/// children too.
pub fn lead_a_group(command: &mut Command) {
    command.process_group(0);
}

/// Ends a process that leads a group, and all that it started.
pub fn kill_group(leader: u32) {
    if let Some(group) = i32::try_from(leader).ok().and_then(Pid::from_raw) {
        // It may have ended already.
        let _ = process::kill_process_group(group, process::Signal::KILL);
    }
}

/// What has been written to a pipe and not read. `pipe` is either of its ends.
pub fn unread_bytes(pipe: &impl AsFd) -> u64 {
    rustix::io::ioctl_fionread(pipe).unwrap_or(0)
}

/// Requests to stop: Ctrl-C and SIGTERM.
pub struct Signals {
    interrupt: Signal,
    terminate: Signal,
    /// With a handler, a limit on file size fails the write instead of killing the process.
    _file_size: Signal,
}

impl Signals {
    pub fn listen() -> io::Result<Self> {
        let file_size = SignalKind::from_raw(process::Signal::XFSZ.as_raw());
        Ok(Self {
            _file_size: signal(file_size)?,
            interrupt: signal(SignalKind::interrupt())?,
            terminate: signal(SignalKind::terminate())?,
        })
    }

    pub async fn next(&mut self) {
        tokio::select! {
            _ = self.interrupt.recv() => {}
            _ = self.terminate.recv() => {}
        }
    }
}
