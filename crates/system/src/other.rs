//! Windows has no file modes, process groups or limit on open files. A program's own children
//! therefore outlive it there.

use std::fs::File;
use std::io;
use std::path::Path;
use std::process::Command;

pub fn as_any_new_file(_builder: &mut tempfile::Builder<'_, '_>) {}

pub fn as_private_folder(_builder: &mut tempfile::Builder<'_, '_>) {}

pub fn make_executable(_path: &Path) -> io::Result<()> {
    Ok(())
}

pub fn symlink(_original: &Path, _link: &Path) -> io::Result<()> {
    Err(io::ErrorKind::Unsupported.into())
}

pub fn is_at(_file: &File, path: &Path) -> bool {
    path.exists()
}

pub fn open_file_limit() -> Option<u64> {
    None
}

pub fn raise_open_file_limit(_wanted: u64) {}

pub fn make_room_for_connections() {}

pub fn lead_a_group(_command: &mut Command) {}

pub fn kill_group(_leader: u32) {}

pub fn unread_bytes<T>(_pipe: &T) -> u64 {
    0
}

pub struct Signals(());

impl Signals {
    pub fn listen() -> io::Result<Self> {
        Ok(Self(()))
    }

    pub async fn next(&mut self) {
        if tokio::signal::ctrl_c().await.is_err() {
            std::future::pending().await
        }
    }
}
