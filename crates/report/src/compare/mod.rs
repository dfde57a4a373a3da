//! Two conditions, models, scorings or runs, paired by task.

mod setups;
mod wording;

use std::collections::{BTreeMap, HashMap};

use indexmap::{IndexMap, IndexSet};
use repeval_core::text::{choose_from, count};
use repeval_core::{Cause, Cluster, Status, Verdict};
use repeval_storage::{RunFile, Scoring, TaskFacets};
use serde::Serialize;

use crate::rate::Share;
use crate::statistics::{Counted, Interval, difference};
use crate::{Error, Gate, GateResult, Metric};

/// A run under one scoring, narrowed to some of its cells.
pub struct Side<'a> {
    pub run: &'a RunFile,
    pub scoring: Scoring,
    pub model: Option<String>,
    pub condition: Option<String>,
}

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

#[derive(Serialize)]
struct Pair {
    base: String,
    new: String,
    shared_tasks: usize,
    only_in_base: usize,
    only_in_new: usize,
    /// What differs between the two set-ups.
    differences: Vec<String>,
    rows: Vec<Difference>,
    flipped: Vec<Flip>,
}

#[derive(Serialize)]
struct Difference {
    group: Option<String>,
    metric: Metric,
    base: Share,
    new: Share,
    /// New less base.
    diff: Interval,
    distinguishable: bool,
}

/// A task whose share of successes moved.
#[derive(Serialize)]
struct Flip {
    family: String,
    task: String,
    /// `[passed, n]`, as is `new`.
    base: [u32; 2],
    new: [u32; 2],
}

/// For each task, `[passed, n]` by metric.
type Results = BTreeMap<usize, BTreeMap<Metric, [u32; 2]>>;

struct Loaded<'a> {
    side: &'a Side<'a>,
    tasks: HashMap<usize, TaskFacets>,
    cells: BTreeMap<usize, Results>,
    warnings: Vec<String>,
}

impl Comparison {
    pub fn compute(base: &Side<'_>, new: &Side<'_>) -> Result<Self, Error> {
        let (old, young) = (Loaded::read(base, "base")?, Loaded::read(new, "new")?);
        let are_single = old.cells.len() == 1 && young.cells.len() == 1;
        let go_together = |a: usize, b: usize| {
            let (x, y) = (&base.run.experiment, &new.run.experiment);
            let models = base.model.is_some() || new.model.is_some() || x.model_of(a).name == y.model_of(b).name;
            let conditions =
                base.condition.is_some() || new.condition.is_some() || x.condition_of(a).name == y.condition_of(b).name;
            are_single || (models && conditions)
        };
        let cells: Vec<_> = old
            .cells
            .keys()
            .flat_map(|a| young.cells.keys().map(|b| (*a, *b)))
            .filter(|(a, b)| go_together(*a, *b))
            .collect();
        let unpaired_old =
            old.cells.keys().filter(|cell| cells.iter().all(|(a, _)| a != *cell)).map(|cell| base.title(*cell));
        let unpaired_new =
            young.cells.keys().filter(|cell| cells.iter().all(|(_, b)| b != *cell)).map(|cell| new.title(*cell));
        let dropped: Vec<_> = unpaired_old.collect();
        let unpaired = dropped.iter().cloned().chain(unpaired_new).collect();
        let pairs: Vec<_> = cells.iter().map(|(a, b)| Pair::of((&old, *a), (&young, *b))).collect::<Result<_, _>>()?;
        if pairs.is_empty() {
            return Err(Error::Usage(
                "no cell of one side has a namesake on the other; narrow each, as in RUN:model=M,condition=C"
                    .to_owned(),
            ));
        }
        if pairs.iter().any(|pair| pair.shared_tasks == 0) {
            return Err(Error::Usage(
                "the two sides share no finished task; tasks are matched by family and id".to_owned(),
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
            format!("{}{}", pair.new, row.group.as_ref().map_or(String::new(), |group| format!(", group {group},")))
        };
        let dropped = self.dropped.iter().map(|cell| format!("{cell} has no partner on the new side"));
        gate.result(
            &self.warnings.iter().cloned().chain(dropped).collect::<Vec<_>>(),
            rows.map(|(pair, row)| gate.miss(&title(pair, row), row.diff)).collect(),
        )
    }
}

impl Side<'_> {
    fn title(&self, cell: usize) -> String {
        let experiment = &self.run.experiment;
        let scoring = if self.scoring.is_post_hoc() {
            format!(", scoring {} (post hoc)", self.scoring.name)
        } else {
            String::new()
        };
        format!(
            "{}: {} × {}{scoring}",
            self.run.name(),
            experiment.model_of(cell).name,
            experiment.condition_of(cell).name
        )
    }

    fn cells(&self) -> Result<Vec<usize>, Error> {
        let experiment = &self.run.experiment;
        let models: Vec<_> = experiment.models.iter().map(|model| model.name.as_str()).collect();
        let conditions = experiment.conditions.iter().map(|condition| condition.name.as_str()).collect();
        for (thing, wanted, names) in [("model", &self.model, models), ("condition", &self.condition, conditions)] {
            if let Some(wanted) = wanted.as_deref().filter(|wanted| !names.contains(wanted)) {
                return Err(Error::Usage(format!(
                    "the run {} has no {thing} `{wanted}`: {}",
                    self.run.name(),
                    choose_from(wanted, names)
                )));
            }
        }
        let is_chosen = |cell: &usize| {
            self.model.as_ref().is_none_or(|name| *name == experiment.model_of(*cell).name)
                && self.condition.as_ref().is_none_or(|name| *name == experiment.condition_of(*cell).name)
        };
        Ok((0..experiment.cells.len()).filter(is_chosen).collect())
    }
}

impl<'a> Loaded<'a> {
    fn read(side: &'a Side<'a>, role: &str) -> Result<Self, Error> {
        let (run, mut tasks) = (side.run, HashMap::new());
        let mut cells: BTreeMap<_, _> = side.cells()?.into_iter().map(|cell| (cell, Results::new())).collect();
        let left_out = run.left_out()?.into_iter().filter(|(cell, _)| cells.remove(cell).is_some());
        let mut warnings: Vec<_> =
            left_out.map(|(cell, _)| format!("compatibility was not established for {}", side.title(cell))).collect();
        run.each_task_facets(side.scoring.id, |task| {
            tasks.insert(task.index, task);
            Ok::<_, Error>(())
        })?;
        let (mut pending, mut has_verifier_errors) = (0_u64, false);
        run.each_outcome(side.scoring.id, |outcome| {
            let Some(results) = cells.get_mut(&outcome.cell) else { return Ok(()) };
            pending += u64::from(outcome.status == Status::Pending);
            has_verifier_errors |= outcome.findings.iter().any(|finding| finding.cause == Cause::VerifierError);
            for metric in Metric::results().filter(|_| outcome.status != Status::Pending) {
                let verdict = metric.verdict(&outcome, run.experiment.condition_of(outcome.cell).repairs > 0);
                if verdict != Verdict::NotApplicable {
                    let [passed, n] = results.entry(outcome.task).or_default().entry(metric).or_default();
                    (*passed, *n) = (*passed + u32::from(verdict == Verdict::Pass), *n + 1);
                }
            }
            Ok::<_, Error>(())
        })?;
        warnings.extend(
            (pending > 0).then(|| format!("the {role} side is unfinished, with {} pending", count(pending, "trial"))),
        );
        warnings.extend(run.shard.map(|shard| format!("the {role} side is only shard {shard}")));
        warnings.extend(has_verifier_errors.then(|| format!("the verifier of the {role} side failed on some trials")));
        Ok(Self { side, tasks, cells, warnings })
    }
}

impl Pair {
    fn of((base, a): (&Loaded<'_>, usize), (new, b): (&Loaded<'_>, usize)) -> Result<Self, Error> {
        let (old, young) = (&base.cells[&a], &new.cells[&b]);
        let by_name: HashMap<_, _> = young
            .keys()
            .filter_map(|index| new.tasks.get(index))
            .map(|task| ((&task.family, &task.id), task.index))
            .collect();
        let finished = old.keys().filter_map(|index| base.tasks.get(index));
        let shared: Vec<_> =
            finished.filter_map(|task| Some((task, *by_name.get(&(&task.family, &task.id))?))).collect();

        let (mut groups, mut clusters, mut flipped) =
            (IndexMap::<_, BTreeMap<_, [Vec<_>; 2]>>::new(), IndexSet::new(), Vec::new());
        for (task, twin) in &shared {
            let cluster =
                task.cluster(&base.side.run.experiment.cluster).map(|name| clusters.insert_full(name).0 as u32);
            for (metric, before) in &old[&task.index] {
                let Some(after) = young[twin].get(metric) else { continue };
                let sides = groups.entry(task.group.clone()).or_default().entry(*metric).or_default();
                sides
                    .iter_mut()
                    .zip([before, after])
                    .for_each(|(side, [passed, n])| side.push(Counted { cluster, passed: *passed, n: *n }));
                if *metric == Metric::Success
                    && u64::from(before[0]) * u64::from(after[1]) != u64::from(after[0]) * u64::from(before[1])
                {
                    flipped.push(Flip {
                        family: task.family.clone(),
                        task: task.id.clone(),
                        base: *before,
                        new: *after,
                    });
                }
            }
        }
        flipped.sort_by(|a, b| a.change().total_cmp(&b.change()));
        let mut rows = Vec::new();
        for (group, metrics) in groups {
            rows.extend(metrics.into_iter().filter_map(|(metric, [before, after])| {
                let diff = difference(&after, &before)?;
                let distinguishable = diff.low > 0.0 || diff.high < 0.0;
                Some(Difference {
                    group: group.clone(),
                    metric,
                    base: Share::of(&before),
                    new: Share::of(&after),
                    diff,
                    distinguishable,
                })
            }));
        }
        let indexes: Vec<_> = shared.iter().map(|(task, twin)| (task.index, *twin)).collect();
        Ok(Self {
            base: base.side.title(a),
            new: new.side.title(b),
            shared_tasks: shared.len(),
            only_in_base: old.len() - shared.len(),
            only_in_new: young.len() - shared.len(),
            differences: setups::differences((base.side, a), (new.side, b), &indexes)?,
            rows,
            flipped,
        })
    }
}

impl Flip {
    fn change(&self) -> f64 {
        f64::from(self.new[0]) / f64::from(self.new[1]) - f64::from(self.base[0]) / f64::from(self.base[1])
    }
}
