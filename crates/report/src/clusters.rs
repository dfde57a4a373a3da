//! Numbers the clusters of a suite's tasks, for the statistics.

use indexmap::IndexSet;
use repeval_core::Cluster;
use repeval_storage::TaskFacets;

pub(crate) struct ClusterNumbers<'a> {
    by: &'a Cluster,
    names: IndexSet<String>,
}

impl<'a> ClusterNumbers<'a> {
    pub(crate) fn new(by: &'a Cluster) -> Self {
        Self {
            by,
            names: IndexSet::new(),
        }
    }

    /// `None` where each task is its own cluster.
    pub(crate) fn of(&mut self, task: &TaskFacets) -> Option<u32> {
        let name = task.cluster(self.by)?;
        let (index, _) = self.names.insert_full(name.to_owned());
        Some(index as u32)
    }
}
