//! Made-up replies with the verdicts that they must get.

use std::collections::BTreeSet;

use crate::{Cause, Layer, Reply, Verdict};

#[derive(Clone, Debug)]
pub struct Fixture {
    pub id: String,
    /// `file:line`, for messages.
    pub place: String,
    /// Indexes the suite's tasks.
    pub task: usize,
    /// Indexes the experiment's conditions; it chooses the schema.
    pub condition: usize,
    /// One a turn.
    pub replies: Vec<Reply>,
    /// Layers that it omits are not checked.
    pub verdicts: Vec<(Layer, Verdict)>,
    /// Exactly the causes to be found, tolerated ones included.
    pub causes: Option<BTreeSet<Cause>>,
    /// How often the output is handed to the family's `deliver` tool.
    pub deliveries: u32,
    pub executions: Option<usize>,
}
