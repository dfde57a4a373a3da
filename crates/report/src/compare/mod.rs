//! Two conditions, models, scorings or runs, paired by task.
//!
//! `side` reads each side's results, this module matches their cells, and `pair` compares two
//! matched cells. The fields of the types here are the keys of `compare --format json`.

mod pair;
mod setups;
mod side;
mod wording;

use repeval_core::Cluster;
use serde::Serialize;

use self::pair::Pair;
pub use self::side::Side;
use self::side::{LoadedSide, Role, SideCell};
use crate::wording::standing;
use crate::{Error, Gate, GateResult};

#[derive(Serialize)]
pub struct Comparison {
    /// Reasons not to trust the figures. Each also fails any gate.
    warnings: Vec<String>,
    /// Cells that have no partner on the other side.
    unpaired: Vec<String>,
    /// Those of them that are the base's. A cell that has gone cannot be shown not to have
    /// regressed.
    #[serde(skip)]
    dropped: Vec<String>,
    /// The standing of any judge that either side has heard.
    judges: Vec<String>,
    cluster: Cluster,
    pairs: Vec<Pair>,
}

/// A cell of each side, to be compared.
#[derive(Clone, Copy)]
struct Partners<'a> {
    base: SideCell<'a>,
    new: SideCell<'a>,
}

impl Comparison {
    pub fn compute(base: &Side<'_>, new: &Side<'_>) -> Result<Self, Error> {
        let loaded_base = LoadedSide::read(base, Role::Base)?;
        let loaded_new = LoadedSide::read(new, Role::New)?;
        let partners = match_cells(&loaded_base, &loaded_new);

        let dropped = loaded_base.titles_except(partners.iter().map(|both| both.base.index));
        let added = loaded_new.titles_except(partners.iter().map(|both| both.new.index));
        let unpaired = [dropped.clone(), added].concat();
        if partners.is_empty() {
            return Err(Error::NoCellsToPair { cells: unpaired });
        }

        let pairs: Vec<Pair> = partners
            .into_iter()
            .map(Pair::of)
            .collect::<Result<_, _>>()?;
        if pairs.iter().any(|pair| pair.shared_tasks == 0) {
            return Err(Error::NoSharedTask);
        }
        Ok(Self {
            warnings: [loaded_base.warnings, loaded_new.warnings].concat(),
            unpaired,
            dropped,
            judges: judges(base, new),
            cluster: base.run.experiment.cluster.clone(),
            pairs,
        })
    }

    /// Every pair, and every group of it, must meet the gate.
    pub fn check(&self, gate: &Gate) -> GateResult {
        let mut obstacles = self.warnings.clone();
        for cell in &self.dropped {
            obstacles.push(format!("{cell} has no partner on the new side"));
        }
        let mut results = Vec::new();
        for pair in &self.pairs {
            for row in pair.rows.iter().filter(|row| row.metric == gate.metric) {
                let title = match &row.group {
                    Some(group) => format!("{}, group {group},", pair.new),
                    None => pair.new.clone(),
                };
                results.push(gate.check_interval(&title, row.diff));
            }
        }
        gate.conclude(obstacles, results)
    }
}

/// Two lone cells are partners whatever they are called.
fn match_cells<'a>(base: &'a LoadedSide<'a>, new: &'a LoadedSide<'a>) -> Vec<Partners<'a>> {
    let are_lone_cells = base.cells().len() == 1 && new.cells().len() == 1;
    let mut partners = Vec::new();
    for base in base.cells() {
        for new in new.cells() {
            if are_lone_cells || are_namesakes(base, new) {
                partners.push(Partners { base, new });
            }
        }
    }
    partners
}

/// The names of models need not agree where either side has chosen its model, nor those of
/// conditions where either has chosen its condition.
fn are_namesakes(base: SideCell<'_>, new: SideCell<'_>) -> bool {
    let filters = [&base.side.filter, &new.side.filter];
    let is_model_chosen = filters.iter().any(|filter| filter.model.is_some());
    let is_condition_chosen = filters.iter().any(|filter| filter.condition.is_some());

    let models_fit = is_model_chosen || base.model().name == new.model().name;
    let conditions_fit = is_condition_chosen || base.condition().name == new.condition().name;
    models_fit && conditions_fit
}

fn judges(base: &Side<'_>, new: &Side<'_>) -> Vec<String> {
    let mut judges: Vec<String> = [&base.scoring, &new.scoring]
        .into_iter()
        .filter(|scoring| scoring.basis.judge.is_some())
        .filter_map(standing::of_judge)
        .collect();
    judges.dedup();
    judges
}
