//! Two conditions, models, scorings or runs, paired by task: which is better, and why.
//!
//! ```text
//! side ──► matching ──► paired ──► pair ──► wording, flat
//!                          └─────► gates
//! ```
//!
//! `side` reads one side into a `record` for each task and cell. `matching` says which cells are
//! compared with which, and `paired` joins their tasks. `pair` gathers the figures: its `row`s, and
//! what `usage`, `replies`, `flips` and `setups` find. The fields of these types are the keys of
//! `compare --format json`.

mod failures;
mod flat;
mod flips;
mod gates;
mod matching;
mod over_time;
mod pair;
mod paired;
mod record;
mod replies;
mod row;
mod setups;
mod side;
mod usage;
mod wording;

use indexmap::IndexSet;
use repeval_core::Cluster;
use serde::Serialize;

pub use self::failures::Failures;
pub use self::gates::CompareGates;
pub(crate) use self::matching::Matching;
pub(crate) use self::over_time::{CellFigures, Move, Step};
pub(crate) use self::pair::Pair;
pub(crate) use self::paired::{Counting, Paired, Part};
pub use self::side::Side;
pub(crate) use self::side::{Results, SideResults};
pub(crate) use self::usage::Usage;
use crate::answer::{Answer, Flat};
use crate::page::Page;
use crate::wording::{drafts, standing};
use crate::{Dimension, Document, Error, GateResult, Measure};

/// What two sides are compared on.
#[derive(Clone, Default)]
pub struct Question {
    pub metric: Measure,
    /// Empty for any group.
    pub by: Vec<Dimension>,
    /// Each side's cells count as one, but for those that `by` keeps apart.
    pub pool: bool,
}

#[derive(Serialize)]
pub struct Comparison {
    /// In one sentence.
    answer: String,
    metric: Measure,
    pub gates: Vec<GateResult>,
    /// Reasons not to trust the figures. Each also keeps any gate from holding.
    warnings: Vec<String>,
    /// Cells that have no partner on the other side.
    unpaired: Vec<String>,
    /// Which labels began as a model's outputs, and so may favour one side.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    drafts: Vec<String>,
    pooled: bool,
    /// The standing of any judge that either side has heard.
    judges: Vec<String>,
    /// Where the replies of an imported side came from.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    imports: Vec<String>,
    cluster: Cluster,
    pub(crate) pairs: Vec<Pair>,
    /// What to know of a side that ran only a part of its suite. This keeps no gate from holding.
    subsets: Vec<String>,
}

impl Comparison {
    pub fn compute(
        base: &Side<'_>,
        new: &Side<'_>,
        question: &Question,
        gates: &CompareGates,
    ) -> Result<Self, Error> {
        let gated = gates.measures();
        let base = SideResults::read(base, &question.metric, &gated)?;
        let new = SideResults::read(new, &question.metric, &gated)?;
        let matching = Matching::of(&base, &new, question)?;
        let mut comparison = Self::of(&matching, question)?;
        let relabelling = pair::relabelling(&comparison.pairs, &matching);
        comparison.gates = gates.check(&matching, &question.metric, relabelling)?;
        Ok(comparison)
    }

    /// Without gates. Both sides must have been read for the question's metric.
    pub(crate) fn of(matching: &Matching<'_>, question: &Question) -> Result<Self, Error> {
        let mut pairs = Vec::new();
        for paired in &matching.pairs {
            pairs.push(Pair::of(paired, &question.metric)?);
        }
        pair::adjust_p_values(&mut pairs);
        if matching.is_second_try() {
            pairs.iter_mut().for_each(Pair::mark_as_second_try);
        }
        if pairs.iter().all(|pair| pair.contrasts().is_empty()) {
            return Err(Error::NothingJudged(question.metric.clone()));
        }
        Ok(Self {
            answer: wording::answer(&pairs, matching),
            metric: question.metric.clone(),
            gates: Vec::new(),
            warnings: matching.warnings(),
            unpaired: [matching.dropped.clone(), matching.added.clone()].concat(),
            drafts: describe_drafts(matching)?,
            pooled: question.pool,
            judges: judges(matching),
            cluster: matching.base.experiment().cluster.clone(),
            pairs,
            imports: matching.import_notes(),
            subsets: matching.subset_notes(),
        })
    }
}

impl Answer for Comparison {
    fn document(&self) -> Document {
        wording::document(self)
    }

    fn page(&self) -> Page {
        wording::page(self)
    }

    fn flat(&self) -> Flat {
        flat::table(self)
    }
}

fn describe_drafts(matching: &Matching<'_>) -> Result<Vec<String>, Error> {
    let mut sentences = IndexSet::new();
    for side in [matching.base.side, matching.new.side] {
        let labels = side.run.drafted_labels(side.scoring.id)?;
        sentences.extend(drafts::describe(&labels));
    }
    Ok(sentences.into_iter().collect())
}

fn judges(matching: &Matching<'_>) -> Vec<String> {
    let mut judges: Vec<String> = [matching.base, matching.new]
        .into_iter()
        .map(|results| &results.side.scoring)
        .filter(|scoring| scoring.basis.judge.is_some())
        .filter_map(standing::of_judge)
        .collect();
    judges.dedup();
    judges
}
