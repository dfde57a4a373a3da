//! Chooses the path of a new run, and locks it.

use std::io;
use std::path::{Path, PathBuf};

use repeval_core::Shard;
use repeval_core::text::numbered;
use repeval_storage::Lock;

use super::{EXTENSION, FOLDER};
use crate::Error;

#[derive(Debug, thiserror::Error)]
pub enum ClaimError {
    #[error("cannot create the folder {}: {source}", folder.display())]
    CreateFolder { folder: PathBuf, source: io::Error },
    #[error("every name for the run is taken; pass --out")]
    NoFreeName,
}

/// So much of a suite's name goes into the name of its run.
const MOST_NAME_CHARACTERS: usize = 40;

/// Refuses an `out` that is taken, before any work is spent on the run.
pub(crate) fn check_unused(out: Option<&Path>) -> Result<(), Error> {
    // Unlike `exists`, this also sees a link that leads nowhere.
    if let Some(path) = out
        && path.symlink_metadata().is_ok()
    {
        return Err(repeval_storage::Error::Exists(path.to_owned()).into());
    }
    Ok(())
}

/// Locks `out`, or else a free name that is made of the suite's and the time.
pub(crate) fn claim(out: Option<&Path>, suite: &str, shard: Option<Shard>) -> Result<Lock, Error> {
    if let Some(path) = out {
        create_folder(path.parent().unwrap_or(Path::new("")))?;
        return Ok(Lock::acquire(path)?);
    }
    let folder = Path::new(FOLDER);
    create_folder(folder)?;
    for stem in numbered(&usual_stem(suite, shard), '-') {
        let path = folder.join(format!("{stem}.{EXTENSION}"));
        match Lock::acquire(&path) {
            Ok(_) if path.exists() => continue,
            Ok(lock) => return Ok(lock),
            Err(repeval_storage::Error::InUse(_)) => continue,
            Err(error) => return Err(error.into()),
        }
    }
    Err(ClaimError::NoFreeName.into())
}

fn create_folder(folder: &Path) -> Result<(), ClaimError> {
    std::fs::create_dir_all(folder).map_err(|source| ClaimError::CreateFolder {
        folder: folder.to_owned(),
        source,
    })
}

fn usual_stem(suite: &str, shard: Option<Shard>) -> String {
    let name: String = suite
        .chars()
        .take(MOST_NAME_CHARACTERS)
        .map(|c| if c.is_alphanumeric() { c } else { '-' })
        .collect();
    let name = name.trim_matches('-');
    let time = jiff::Timestamp::now().strftime("%Y%m%d-%H%M%S");
    match shard {
        Some(Shard { index, count }) => format!("{name}-{time}-shard-{index}-of-{count}"),
        None => format!("{name}-{time}"),
    }
}
