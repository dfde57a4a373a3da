//! Process groups, pipes and permissions, as Unix has them. Elsewhere only the process itself can be ended.

use std::collections::BTreeSet;
use std::io;
use std::path::Path;
use std::process::Command;
use std::sync::{Mutex, MutexGuard, PoisonError};

/// The leaders of the groups that have yet to be ended.
static LEADERS: Mutex<BTreeSet<u32>> = Mutex::new(BTreeSet::new());

/// A process and all that it starts. Dropping it ends them.
pub(super) struct Group {
    leader: u32,
}

impl Group {
    /// `leader` was started after [`lead_a_group`].
    pub(super) fn led_by(leader: u32) -> Self {
        leaders().insert(leader);
        Self { leader }
    }
}

impl Drop for Group {
    fn drop(&mut self) {
        kill_group(self.leader);
        leaders().remove(&self.leader);
    }
}

/// Ends the processes of every target, for an exit that drops nothing.
pub fn end_programs() {
    leaders().iter().copied().for_each(kill_group);
}

/// A group of its own keeps the terminal's Ctrl-C from a program, and lets a timeout end its
/// children too.
pub(super) fn lead_a_group(command: &mut Command) {
    #[cfg(unix)]
    std::os::unix::process::CommandExt::process_group(command, 0);
    #[cfg(not(unix))]
    let _ = command;
}

/// Ends a process, and all that it started.
pub(super) fn kill_group(id: u32) {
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

/// What has been written to a pipe and not read. `pipe` is either of its ends.
#[cfg(unix)]
pub(super) fn unread_bytes(pipe: &impl std::os::fd::AsFd) -> u64 {
    rustix::io::ioctl_fionread(pipe).unwrap_or(0)
}

#[cfg(not(unix))]
pub(super) fn unread_bytes<T>(_pipe: &T) -> u64 {
    0
}

#[cfg(unix)]
pub(super) fn make_executable(path: &Path) -> io::Result<()> {
    std::fs::set_permissions(path, std::os::unix::fs::PermissionsExt::from_mode(0o755))
}

#[cfg(not(unix))]
pub(super) fn make_executable(_path: &Path) -> io::Result<()> {
    Ok(())
}

fn leaders() -> MutexGuard<'static, BTreeSet<u32>> {
    LEADERS.lock().unwrap_or_else(PoisonError::into_inner)
}
