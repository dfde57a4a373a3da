//! The labelled outputs that a judge is calibrated on, each as the question that the judge gets.

use std::collections::HashMap;
use std::path::Path;
use std::sync::Arc;

use repeval_core::text::{choose_from, count};
use repeval_core::{Family, Reply, Ruling, Schema, Task, Transcript};
use repeval_report::{Reviews, sheet_id};
use repeval_runner::{JudgeAnswers, Terms};
use repeval_scorer::{Case, Contracts, Question};
use repeval_storage::{RunFile, ScoringId, TrialReader};
use repeval_suite::LabelledOutput;

use super::JudgeError;
use super::judging::Judging;
use crate::event::Warning;
use crate::{Error, Events};

/// How the source of labels begins where they are a run's reviews.
pub(super) const FROM_REVIEWS: &str = "the reviews of";

pub(super) struct LabelledSet {
    pub(super) outputs: Vec<Labelled>,
    /// Where they come from, in the words that are stored with the calibration.
    pub(super) source: String,
}

pub(super) struct Labelled {
    /// Where a person can find it.
    pub(super) name: String,
    /// The same for outputs of one input.
    pub(super) task: usize,
    pub(super) question: Question,
    pub(super) passes: bool,
}

#[derive(Clone)]
struct PosedTask {
    task: Task,
    schema: Arc<Schema>,
}

/// One family's tasks in the run.
struct FamilyTasks {
    by_id: HashMap<String, PosedTask>,
    /// Serves an output that comes with an input of its own.
    first_schema: Arc<Schema>,
}

pub(super) fn from_file(
    path: &Path,
    judging: &Judging,
    answers: &JudgeAnswers,
    events: &Events,
) -> Result<LabelledSet, Error> {
    let loaded = repeval_suite::load_labelled_outputs(path)?;
    events.warn_of(&loaded.warnings);
    let rows = loaded.value;
    let tasks = tasks_by_family(&judging.run)?;
    let contracts = Contracts::default();

    let mut outputs = Vec::new();
    let mut unused_inputs = Vec::new();
    let mut numbers_by_input = HashMap::new();
    for row in rows {
        let family = family_of(&row, judging)?;
        let Some(PosedTask { task, schema }) = task_of(&row, family, &tasks) else {
            return Err(Error::Judge(JudgeError::UnknownTask {
                place: row.place,
                family: family.name.clone(),
                task: row.task.unwrap_or_default(),
            }));
        };
        if row.input.as_ref().is_some_and(|input| *input != task.input) {
            unused_inputs.push(row.place.clone());
        }
        let contract = contracts.get(&schema)?;
        let case = Case {
            family,
            task: &task,
            contract: &contract,
            form: judging.run.experiment.usual_form(family),
        };
        let transcript = Transcript::of(Reply {
            text: row.output,
            ..Reply::default()
        });
        let Some(question) = answers.question(&judging.scorer, case, &transcript) else {
            return Err(JudgeError::NoAnswer { place: row.place }.into());
        };
        let next_number = numbers_by_input.len();
        let number = numbers_by_input
            .entry(task.input.to_string())
            .or_insert(next_number);
        outputs.push(Labelled {
            name: row.place,
            task: *number,
            question,
            passes: row.passes,
        });
    }
    if !unused_inputs.is_empty() {
        events.warn(Warning::InputBesideTask(unused_inputs));
    }
    let file_name = path.file_name().unwrap_or_default();
    let source = format!("the labels in {}", file_name.display());
    Ok(LabelledSet { outputs, source })
}

pub(super) fn from_reviews(
    judging: &Judging,
    answers: &JudgeAnswers,
) -> Result<LabelledSet, Error> {
    let run = &judging.run;
    let reviews = Reviews::load(run)?;
    let contracts = Contracts::default();
    let mut reader = TrialReader::new(vec![ScoringId::FROZEN]);

    let mut outputs = Vec::new();
    let mut by_people = 0;
    for reviewed in reviews.trials() {
        if reviewed.ruling == Ruling::Disputed {
            continue;
        }
        let trial = reader.trial(run, reviewed.position)?;
        let terms = Terms::of(&trial, &run.experiment, &contracts)?;
        let case = terms.case(&trial.task);
        let Some(tries) = run.tries(&trial) else {
            continue;
        };
        let Some(question) = answers.question(&judging.scorer, case, &tries.first) else {
            continue;
        };
        outputs.push(Labelled {
            name: sheet_id(run, &trial.id),
            task: run.outcome(ScoringId::FROZEN, trial.position)?.task,
            question,
            passes: reviewed.ruling == Ruling::Pass,
        });
        if reviewed.by_person {
            by_people += 1;
        }
    }
    if outputs.is_empty() {
        return Err(JudgeError::NoSettledReview.into());
    }
    let trials = count(outputs.len(), "trial");
    let by_models = outputs.len() - by_people;
    let source =
        format!("{FROM_REVIEWS} {trials} ({by_people} by people, {by_models} by models only)");
    Ok(LabelledSet { outputs, source })
}

fn tasks_by_family(run: &RunFile) -> Result<HashMap<String, FamilyTasks>, Error> {
    let mut families = HashMap::new();
    run.each_task(ScoringId::FROZEN, |_, task, schema| {
        let family = families
            .entry(task.family.clone())
            .or_insert_with(|| FamilyTasks {
                by_id: HashMap::new(),
                first_schema: schema.clone(),
            });
        let id = task.id.clone();
        family.by_id.insert(id, PosedTask { task, schema });
        Ok::<_, Error>(())
    })?;
    Ok(families)
}

/// A row needs to name its family only where the judge covers several.
fn family_of<'a>(row: &LabelledOutput, judging: &'a Judging) -> Result<&'a Family, JudgeError> {
    let verifier = judging.scorer.verifier();
    let families = &judging.run.experiment.families;
    let covered: Vec<_> = families
        .iter()
        .filter(|family| verifier.judge_of(&family.name).is_some())
        .collect();
    let found = match (&row.family, covered.as_slice()) {
        (Some(name), _) => covered.iter().find(|family| family.name == *name),
        (None, [only]) => Some(only),
        (None, _) => None,
    };
    found.copied().ok_or_else(|| {
        let names = covered.iter().map(|family| family.name.as_str());
        JudgeError::FamilyNeeded {
            place: row.place.clone(),
            hint: choose_from(row.family.as_deref().unwrap_or_default(), names),
        }
    })
}

/// The run's task that the row names, or else one that is made of the row's own input.
fn task_of(
    row: &LabelledOutput,
    family: &Family,
    tasks: &HashMap<String, FamilyTasks>,
) -> Option<PosedTask> {
    let tasks = tasks.get(&family.name)?;
    if let Some(id) = &row.task {
        return tasks.by_id.get(id).cloned();
    }
    let task = Task {
        input: row.input.clone()?,
        ..Task::default()
    };
    let schema = tasks.first_schema.clone();
    Some(PosedTask { task, schema })
}
