//! `rescore`: judges a run's stored replies again, with a new verifier or corrected labels.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use repeval_core::text::choose_from;
use repeval_core::{Experiment, Family, Labels, Verifier};
use repeval_runner::JudgeAnswers;
use repeval_scorer::Contracts;
use repeval_storage::{RunFile, ScoringId};

use crate::event::Warning;
use crate::runs::{self, LockedRun};
use crate::scorings::{self, Addition, ChosenVerifier, Corrected, Scored};
use crate::{Error, Events};

pub struct RescoreOptions {
    pub run: String,
    /// The scoring to start from: the frozen one, unless another is named.
    pub scoring: Option<String>,
    /// In place of that scoring's verifier.
    pub verifier: Option<PathBuf>,
    pub labels: Vec<LabelFile>,
    /// The new scoring's name.
    pub name: Option<String>,
    pub allow_commands: bool,
}

/// Labels that replace those of a family.
pub struct LabelFile {
    /// A run of one family needs none named.
    pub family: Option<String>,
    pub path: PathBuf,
}

#[derive(Debug, thiserror::Error)]
pub enum RescoreError {
    #[error("--labels takes FAMILY=FILE; for the family, {hint}")]
    FamilyNeeded { hint: String },
    #[error("--labels: the run has no family `{family}`: {hint}")]
    UnknownFamily { family: String, hint: String },
}

pub fn rescore(options: RescoreOptions, events: &Events) -> Result<Scored, Error> {
    let LockedRun { run, lock } = runs::open_to_write(&options.run, events)?;
    let base = runs::choose_scoring(&run, options.scoring.as_deref(), events)?;
    let chosen = ChosenVerifier::load(&run, options.verifier.as_deref(), &base, events)?;
    let verifier = &chosen.verifier;

    let mut corrected = Corrected::new();
    for file in &options.labels {
        let family = find_family(&run.experiment, file.family.as_deref())?;
        let labels = load_labels(&file.path, family, &run, base.id, verifier, events)?;
        let of_family = corrected.entry(family.name.clone()).or_default();
        warn_of_idle_labels(&file.path, &labels, of_family, events);
        of_family.extend(labels);
    }
    chosen.check_fit(&run, base.id, &corrected, events)?;

    let judge_answers = stored_answers(&run, verifier)?;
    if options.verifier.is_some() && verifier.judge.is_some() && judge_answers.is_none() {
        events.warn(Warning::JudgeNotAsked);
    }
    let reviews = scorings::inherited_reviews(&run, &base)?;
    let default_name = match options.verifier {
        Some(_) => verifier.name.clone(),
        None if options.labels.is_empty() => scorings::name_for_this_scorer(&base),
        None => "relabelled".to_owned(),
    };
    let addition = Addition {
        base: &base,
        corrected,
        verifier: &chosen,
        judge_answers,
        reviews: reviews.as_ref(),
        name: options.name.as_deref(),
        default_name: &default_name,
        allow_commands: options.allow_commands,
    };
    addition.apply(&run, &lock, events)
}

/// `earlier` are those that other files gave the same family.
fn warn_of_idle_labels(
    path: &Path,
    labels: &HashMap<String, Labels>,
    earlier: &HashMap<String, Labels>,
    events: &Events,
) {
    if labels.is_empty() {
        events.warn(Warning::LabelsNameNoTask(path.to_owned()));
    }
    let mut tasks: Vec<_> = labels
        .iter()
        .filter(|(task, labels)| earlier.get(*task).is_some_and(|earlier| earlier != *labels))
        .map(|(task, _)| task.clone())
        .collect();
    if !tasks.is_empty() {
        tasks.sort();
        let file = path.to_owned();
        events.warn(Warning::LabelsReplaced { file, tasks });
    }
}

/// No call is made, so the verifier's judge is heard only if it has been put to this run. Replies
/// that merely came with `--reuse` would leave every new output unscored.
fn stored_answers(run: &RunFile, verifier: &Verifier) -> Result<Option<JudgeAnswers>, Error> {
    let Some(judge) = &verifier.judge else {
        return Ok(None);
    };
    let answers = JudgeAnswers::load(run, judge)?;
    let hash = &answers.judge_prompt.hash;
    let has_been_heard = run
        .scorings()?
        .into_iter()
        .filter_map(|scoring| scoring.basis.judge)
        .any(|heard| heard.hash == *hash);
    let has_been_put = has_been_heard || run.has_asked_judge(hash)?;
    Ok((has_been_put && answers.has_replies()).then_some(answers))
}

fn find_family<'a>(
    experiment: &'a Experiment,
    name: Option<&str>,
) -> Result<&'a Family, RescoreError> {
    let families = experiment.families.as_slice();
    let names = families.iter().map(|family| family.name.as_str());
    match (name, families) {
        (Some(name), _) => experiment
            .family(name)
            .ok_or_else(|| RescoreError::UnknownFamily {
                family: name.to_owned(),
                hint: choose_from(name, names),
            }),
        (None, [only]) => Ok(only),
        (None, _) => Err(RescoreError::FamilyNeeded {
            hint: choose_from("", names),
        }),
    }
}

/// The file's labels by task id, checked against the family's stored tasks.
fn load_labels(
    path: &Path,
    family: &Family,
    run: &RunFile,
    base: ScoringId,
    verifier: &Verifier,
    events: &Events,
) -> Result<HashMap<String, Labels>, Error> {
    let contracts = Contracts::default();
    let mut stored = Vec::new();
    run.each_task(base, |_, task, schema| {
        if task.family == family.name {
            let contract = contracts.get(&schema)?;
            stored.push((task, contract));
        }
        Ok::<_, Error>(())
    })?;
    // Of a subset, the file has tasks that the run lacks.
    let allow_others = run.experiment.is_subset();
    let loaded = repeval_suite::load_labels(path, family, &stored, verifier, allow_others)?;
    events.warn_of(&loaded.warnings);
    Ok(loaded.value)
}
