//! What `rescore`, `judge` and `review import` share: add a scoring, and say what it changed.

use std::collections::HashMap;
use std::path::Path;

use repeval_core::{Basis, Labels, Verifier};
use repeval_report::Panel;
use repeval_runner::{Hearing, Rescored, Verifying, rescore};
use repeval_storage::{Lock, NewScoring, RunFile, Scoring};
use repeval_suite::Contents;

use crate::exit::Failure;
use crate::{commands, console, locate};

/// Labels by family and task id.
pub(crate) type Corrected = HashMap<String, HashMap<String, Labels>>;

pub(crate) struct Addition<'a> {
    /// Whose labels are taken, but for those in `corrected`.
    pub(crate) base: &'a Scoring,
    pub(crate) corrected: Corrected,
    pub(crate) verifier: &'a Verifier,
    /// Those of the verifier's files that the run may not hold yet.
    pub(crate) files: &'a Contents,
    pub(crate) hearing: Option<Hearing>,
    pub(crate) panel: Option<&'a Panel>,
    pub(crate) name: Option<&'a str>,
    pub(crate) default_name: &'a str,
    pub(crate) allow_commands: bool,
}

impl Addition<'_> {
    pub(crate) fn apply(self, run: &RunFile, lock: &Lock) -> Result<(), Failure> {
        let Self { base, corrected, verifier, files, hearing, panel, name: wanted, default_name, allow_commands } =
            self;
        let basis = Basis {
            judge: hearing.as_ref().map(|hearing| hearing.basis(run)).transpose()?,
            review: panel.map(Panel::basis),
        };
        let mut verifying = verifying(run, verifier, files, allow_commands)?
            .with_rulings(panel.map(Panel::rulings).unwrap_or_default());
        if let Some((hearing, judge)) = hearing.zip(basis.judge.as_ref()) {
            verifying = verifying.with_judge(hearing, judge.validated);
        }
        let name = free_name(run, wanted.unwrap_or(default_name))?;
        let new = NewScoring { name: &name, verifier, basis: &basis, files, scorer_version: repeval_scorer::VERSION };
        if let Rescored::Same(twin) = rescore(run, lock, new, &verifying, base.id, &corrected)? {
            return console::print(&format!(
                "Nothing changed: the scoring `{}` already has this verifier and these labels.\n",
                twin.name
            ));
        }
        if let Some(taken) = wanted.filter(|wanted| wanted.replace(',', "-") != name) {
            console::warn(format!("the run already has a scoring named `{taken}`, and a scoring is never replaced"));
        }
        let [frozen, added] = [None, Some(name.as_str())].map(|name| locate::find_scoring(run, name));
        console::print(&repeval_report::changes(run, &frozen?, &added?)?.to_text())?;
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
    let from_disk = commands::files_in(files);
    Ok(Verifying::new(verifier.clone(), &|file| from_disk(file).or_else(|_| Ok(run.content(file)?)), allow_commands)?)
}

/// The verifier at `path`, or else that of `base`.
pub(crate) fn load_verifier(
    run: &RunFile,
    path: Option<&Path>,
    base: &Scoring,
) -> Result<(Verifier, Contents), Failure> {
    let Some(path) = path else { return Ok((base.verifier.clone(), Vec::new())) };
    let loaded = repeval_suite::load_verifier(path, Some(&run.experiment))?;
    loaded.warnings.iter().for_each(console::warn);
    Ok((loaded.verifier, loaded.files))
}

/// `wanted`, with a number after it if a scoring has that name.
pub(crate) fn free_name(run: &RunFile, wanted: &str) -> Result<String, Failure> {
    // `compare` takes its sides apart at commas.
    let (taken, wanted) = (run.scorings()?, wanted.replace(',', "-"));
    let mut names = (1..).map(|ordinal| if ordinal == 1 { wanted.clone() } else { format!("{wanted}-{ordinal}") });
    Ok(names.find(|name| taken.iter().all(|scoring| scoring.name != *name)).unwrap_or_default())
}
