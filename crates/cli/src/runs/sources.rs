//! Finds again the runs that shards took trials from.

use std::path::{Path, PathBuf};

use repeval_storage::{Result, ReuseSource, RunFile, ShardSources};

use super::FOLDER;
use crate::Events;
use crate::event::Warning;

pub(crate) fn find_sources(shards: &[RunFile], events: &Events) -> Result<ShardSources> {
    let mut sources = ShardSources::default();
    let mut seen = Vec::new();
    for shard in shards {
        for source in shard.reuse_sources()? {
            let identity = (
                source.path.file_name().map(PathBuf::from),
                source.created_at.clone(),
            );
            if seen.contains(&identity) {
                continue;
            }
            seen.push(identity);
            match find(&source, shard.path(), events) {
                Some(path) => sources.found.push(path),
                None => {
                    events.warn(Warning::SourceMissing(source.path.clone()));
                    sources.missing.push(source.path);
                }
            }
        }
    }
    Ok(sources)
}

/// Shards are often copied from where they ran, so the usual places are tried too. A run counts
/// only if it is the very one that was reused.
fn find(source: &ReuseSource, shard: &Path, events: &Events) -> Option<PathBuf> {
    let created_at = source.created_at.as_ref()?;
    let name = source.path.file_name()?;
    let places = [
        source.path.clone(),
        shard.with_file_name(name),
        PathBuf::from(name),
        Path::new(FOLDER).join(name),
    ];
    let path = places
        .into_iter()
        .find(|path| RunFile::peek(path).is_ok_and(|run| run.created_at == *created_at))?;
    super::open_to_read(&path, events).ok()?;
    Some(path)
}
