//! `rescore`: judges a run's stored replies again, with a new verifier or corrected labels.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use repeval_core::text::choose_from;
use repeval_core::{Experiment, Family, Labels, Verifier};
use repeval_runner::JudgeAnswers;
use repeval_scorer::Contracts;
use repeval_storage::{RunFile, ScoringId};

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
    let LockedRun { run, lock } = runs::open_to_write(&runs::locate(&options.run, events)?)?;
    let base = runs::find_scoring(&run, options.scoring.as_deref())?;
    runs::mention_later_scoring(&run, options.scoring.as_deref(), events)?;
    let chosen = ChosenVerifier::load(&run, options.verifier.as_deref(), &base, events)?;
    let verifier = &chosen.verifier;

    let mut corrected = Corrected::new();
    for file in &options.labels {
        let family = find_family(&run.experiment, file.family.as_deref())?;
        let labels = load_labels(&file.path, family, &run, base.id, verifier, events)?;
        let of_family = corrected.entry(family.name.clone()).or_default();
        of_family.extend(labels);
    }
    chosen.check_fit(&run, base.id, &corrected, events)?;

    let judge_answers = stored_answers(&run, verifier)?;
    let reviews = scorings::inherited_reviews(&run, &base)?;
    let default_name = match options.verifier {
        Some(_) => &verifier.name,
        None => "relabelled",
    };
    let addition = Addition {
        base: &base,
        corrected,
        verifier: &chosen,
        judge_answers,
        reviews: reviews.as_ref(),
        name: options.name.as_deref(),
        default_name,
        allow_commands: options.allow_commands,
    };
    addition.apply(&run, &lock, events)
}

/// The verifier's judge is heard only if the run holds replies of it, since no call is made.
fn stored_answers(run: &RunFile, verifier: &Verifier) -> Result<Option<JudgeAnswers>, Error> {
    let Some(judge) = &verifier.judge else {
        return Ok(None);
    };
    let answers = JudgeAnswers::load(run, judge)?;
    Ok(answers.has_replies().then_some(answers))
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
    // Under `--limit`, the file has tasks that the run lacks.
    let allow_others = run.experiment.task_limit.is_some();
    let loaded = repeval_suite::load_labels(path, family, &stored, verifier, allow_others)?;
    events.warn_of(&loaded.warnings);
    Ok(loaded.value)
}
