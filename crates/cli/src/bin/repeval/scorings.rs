//! What `rescore`, `judge` and `review import` share: add a scoring, and say what it changed.

use std::collections::HashMap;
use std::path::Path;

use repeval_core::{Basis, FrozenFile, Labels, Verifier};
use repeval_report::Reviews;
use repeval_runner::{JudgeAnswers, Rescored, Verifying, rescore};
use repeval_storage::{Lock, NewScoring, RunFile, Scoring, ScoringId};
use repeval_suite::Contents;

use crate::exit::Failure;
use crate::{console, locate};

/// Labels by family and task id.
pub(crate) type Corrected = HashMap<String, HashMap<String, Labels>>;

pub(crate) struct Addition<'a> {
    /// Whose labels are taken, but for those in `corrected`.
    pub(crate) base: &'a Scoring,
    pub(crate) corrected: Corrected,
    pub(crate) verifier: &'a Verifier,
    /// Those of the verifier's files that the run may not hold yet.
    pub(crate) files: &'a Contents,
    pub(crate) judge_answers: Option<JudgeAnswers>,
    pub(crate) reviews: Option<&'a Reviews>,
    pub(crate) name: Option<&'a str>,
    pub(crate) default_name: &'a str,
    pub(crate) allow_commands: bool,
}

impl Addition<'_> {
    pub(crate) fn apply(self, run: &RunFile, lock: &Lock) -> Result<(), Failure> {
        let Self {
            base,
            corrected,
            verifier,
            files,
            judge_answers,
            reviews,
            name: wanted,
            default_name,
            allow_commands,
        } = self;
        let basis = Basis {
            judge: judge_answers
                .as_ref()
                .map(|judge_answers| judge_answers.basis(run))
                .transpose()?,
            review: reviews.map(Reviews::basis),
        };
        let mut verifying = verifying(run, verifier, files, allow_commands)?
            .with_rulings(reviews.map(Reviews::rulings).unwrap_or_default());
        if let Some((judge_answers, judge)) = judge_answers.zip(basis.judge.as_ref()) {
            verifying = verifying.with_judge(judge_answers, judge.validated);
        }
        let name = free_name(run, wanted.unwrap_or(default_name))?;
        let new = NewScoring {
            name: &name,
            verifier,
            basis: &basis,
            files,
            scorer_version: repeval_scorer::VERSION,
        };
        if let Rescored::Same(twin) = rescore(run, lock, new, &verifying, base.id, &corrected)? {
            return console::print(&format!(
                "Nothing changed: the scoring `{}` already has this verifier and these labels.\n",
                twin.name
            ));
        }
        if let Some(taken) = wanted.filter(|wanted| wanted.replace(',', "-") != name) {
            console::warn(format!(
                "the run already has a scoring named `{taken}`, and a scoring is never replaced"
            ));
        }
        let added = locate::find_scoring(run, Some(&name))?;
        console::print(&repeval_report::changes(run, base, &added)?.to_text())?;
        console::say(format!(
            "\nTo read it: repeval report {} --scoring {}",
            console::path(run.path()),
            console::quoted(&name)
        ));
        Ok(())
    }
}

pub(crate) fn verifying(
    run: &RunFile,
    verifier: &Verifier,
    files: &Contents,
    allow_commands: bool,
) -> Result<Verifying, Failure> {
    let from_disk = files_in(files);
    Ok(Verifying::new(
        verifier.clone(),
        &|file| from_disk(file).or_else(|_| Ok(run.content(file)?)),
        allow_commands,
    )?)
}

/// The verifier at `path`, or else that of `base`.
pub(crate) fn load_verifier(
    run: &RunFile,
    path: Option<&Path>,
    base: &Scoring,
) -> Result<(Verifier, Contents), Failure> {
    let Some(path) = path else {
        return Ok((base.verifier.clone(), Vec::new()));
    };
    let loaded = repeval_suite::load_verifier(path, Some(&run.experiment))?;
    loaded.warnings.iter().for_each(console::warn);
    Ok((loaded.verifier, loaded.files))
}

/// `wanted`, with a number after it if a scoring has that name.
pub(crate) fn free_name(run: &RunFile, wanted: &str) -> Result<String, Failure> {
    // `compare` takes its sides apart at commas.
    let (taken, wanted) = (run.scorings()?, wanted.replace(',', "-"));
    Ok(repeval_core::text::numbered(&wanted, '-')
        .find(|name| taken.iter().all(|scoring| scoring.name != *name))
        .unwrap_or_default())
}

/// A verifier that lacks a decision which the labels name would fail every such trial, and blame the model.
pub(crate) fn check_fit(
    run: &RunFile,
    base: ScoringId,
    verifier: &Verifier,
    path: &Path,
    corrected: &Corrected,
) -> Result<(), Failure> {
    let mut schemas = Vec::<(String, std::sync::Arc<repeval_core::Schema>)>::new();
    run.each_task(base, |_, task, schema| {
        let labels = corrected
            .get(&task.family)
            .and_then(|labels| labels.get(&task.id))
            .unwrap_or(&task.labels);
        let is_declared = |name: &&String| {
            verifier
                .decisions_of(&task.family)
                .iter()
                .any(|branch| branch.name == **name)
        };
        if let Some(name) = labels.decision.as_ref().filter(|name| !is_declared(name)) {
            let task = format!("{}/{}", task.family, task.id);
            return Err(format!(
                "{}: the task {task} expects the decision `{name}`; declare it under [[decisions]]",
                path.display()
            )
            .into());
        }
        if schemas
            .last()
            .is_none_or(|(family, last)| *family != task.family || last.hash != schema.hash)
        {
            schemas.push((task.family, schema));
        }
        Ok::<_, Failure>(())
    })?;
    let schemas: Vec<_> = schemas
        .iter()
        .map(|(family, schema)| (family.as_str(), &schema.value))
        .collect();
    repeval_suite::idle_checks(verifier, path, &schemas)
        .iter()
        .for_each(console::warn);
    Ok(())
}

/// Serves the files of commands from those just read from disk.
pub(crate) fn files_in(
    contents: &Contents,
) -> impl Fn(&FrozenFile) -> Result<Vec<u8>, repeval_runner::Error> {
    |wanted| {
        let found = contents
            .iter()
            .find(|(file, _)| file.sha256 == wanted.sha256);
        found
            .map(|(_, bytes)| bytes.to_vec())
            .ok_or_else(|| repeval_runner::Error::Setup(format!("{} was not read", wanted.path)))
    }
}
