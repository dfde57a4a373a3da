//! Two conditions, models, scorings or runs, paired by task.

mod pair;
mod setups;
mod side;
mod wording;

use indexmap::IndexSet;
use repeval_core::Cluster;
use serde::Serialize;

use self::pair::{Difference, Pair};
use self::side::Loaded;
pub use self::side::Side;
use crate::{Error, Gate, GateResult};

#[derive(Serialize)]
pub struct Comparison {
    /// Reasons not to trust the figures. Each also fails any gate.
    warnings: Vec<String>,
    /// Cells that have no partner on the other side.
    unpaired: Vec<String>,
    /// Those of them that are the base's. A cell that has gone cannot be shown not to have regressed.
    #[serde(skip)]
    dropped: Vec<String>,
    /// The standing of any judge that either side has heard.
    judges: Vec<String>,
    cluster: Cluster,
    pairs: Vec<Pair>,
}

impl Comparison {
    pub fn compute(base: &Side<'_>, new: &Side<'_>) -> Result<Self, Error> {
        let (old, young) = (Loaded::read(base, "base")?, Loaded::read(new, "new")?);
        let are_single = old.cells.len() == 1 && young.cells.len() == 1;
        let go_together = |a: usize, b: usize| {
            let (x, y) = (&base.run.experiment, &new.run.experiment);
            let models = base.filter.model.is_some()
                || new.filter.model.is_some()
                || x.model_of(a).name == y.model_of(b).name;
            let conditions = base.filter.condition.is_some()
                || new.filter.condition.is_some()
                || x.condition_of(a).name == y.condition_of(b).name;
            are_single || (models && conditions)
        };
        let cells: Vec<_> = old
            .cells
            .keys()
            .flat_map(|a| young.cells.keys().map(|b| (*a, *b)))
            .filter(|(a, b)| go_together(*a, *b))
            .collect();
        let unpaired_old = old
            .cells
            .keys()
            .filter(|cell| cells.iter().all(|(a, _)| a != *cell))
            .map(|cell| base.title(*cell));
        let unpaired_new = young
            .cells
            .keys()
            .filter(|cell| cells.iter().all(|(_, b)| b != *cell))
            .map(|cell| new.title(*cell));
        let dropped: Vec<_> = unpaired_old.collect();
        let unpaired: Vec<_> = dropped.iter().cloned().chain(unpaired_new).collect();
        let pairs: Vec<_> = cells
            .iter()
            .map(|(a, b)| Pair::of((&old, *a), (&young, *b)))
            .collect::<Result<_, _>>()?;
        if pairs.is_empty() {
            return Err(Error::Usage(format!(
                "no cell of one side has a namesake on the other ({}); narrow each, as in RUN:model=M,condition=C",
                unpaired.join("; ")
            )));
        }
        if pairs.iter().any(|pair| pair.shared_tasks == 0) {
            return Err(Error::Usage(
                "the two sides share no finished task; tasks are matched by family and id"
                    .to_owned(),
            ));
        }
        Ok(Self {
            warnings: [old.warnings, young.warnings].concat(),
            unpaired,
            dropped,
            judges: [base, new]
                .iter()
                .filter(|side| side.scoring.basis.judge.is_some())
                .filter_map(|side| crate::standing::of_judge(&side.scoring))
                .collect::<IndexSet<_>>()
                .into_iter()
                .collect(),
            cluster: base.run.experiment.cluster.clone(),
            pairs,
        })
    }

    /// Every pair, and every group of it, must meet the gate.
    pub fn check(&self, gate: &Gate) -> GateResult {
        let rows = self
            .pairs
            .iter()
            .flat_map(|pair| pair.rows.iter().map(move |row| (pair, row)))
            .filter(|(_, row)| row.metric == gate.metric);
        let title = |pair: &Pair, row: &Difference| {
            format!(
                "{}{}",
                pair.new,
                row.group
                    .as_ref()
                    .map_or(String::new(), |group| format!(", group {group},"))
            )
        };
        let dropped = self
            .dropped
            .iter()
            .map(|cell| format!("{cell} has no partner on the new side"));
        gate.result(
            &self
                .warnings
                .iter()
                .cloned()
                .chain(dropped)
                .collect::<Vec<_>>(),
            rows.map(|(pair, row)| gate.miss(&title(pair, row), row.diff))
                .collect(),
        )
    }
}
