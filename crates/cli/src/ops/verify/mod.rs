//! `verify`: works out afresh all that a run has stored as a conclusion, and says where it differs.
//!
//! Each module checks one link of the chain, and writes what it finds into the `ledger`:
//!
//! | module | holds | against |
//! |---|---|---|
//! | `hashes` | files, schemas, settings and scorings | their hashes |
//! | `tasks` | the stored tasks | the frozen files |
//! | `calls` | replies, tokens and costs | the raw responses |
//! | `trials` | ids and endings | the prompts and the calls |
//! | `plan` | the list of trials | the tasks, cells and repeats |
//! | `scores` | verdicts, findings and grades | the replies, judged again |

mod calls;
mod hashes;
mod ledger;
mod plan;
mod scores;
mod tasks;
mod trials;

use std::collections::BTreeMap;
use std::path::PathBuf;

use repeval_storage::{Counts, RunFile, Scoring};

use self::ledger::Ledger;
pub use self::ledger::{Flaw, Gap, Part, Tally};
use self::scores::Judging;
use crate::{Error, Events, runs};

pub struct VerifyOptions {
    pub run: String,
    pub allow_commands: bool,
    /// So many differences of each part are named, and the others only counted.
    pub most_named: usize,
}

pub struct Verification {
    pub run: PathBuf,
    pub digest: String,
    pub tallies: BTreeMap<Part, Tally>,
    /// What could not be checked, and how often.
    pub gaps: BTreeMap<Gap, u64>,
    pub counts: Counts,
    /// Another version of the scorer that made some of its scorings.
    pub other_scorer: Option<u32>,
    /// Why some scoring could not be judged again.
    pub obstacle: Option<Error>,
}

impl Verification {
    pub fn differences(&self) -> u64 {
        self.tallies.values().map(|tally| tally.differing).sum()
    }
}

pub fn verify(options: VerifyOptions, events: &Events) -> Result<Verification, Error> {
    let run = &runs::snapshot_named(&options.run, events)?;
    let scorings = &run.scorings()?;
    let mut ledger = Ledger::new(options.most_named);

    ledger.attempt(Part::Files, |ledger| hashes::check_files(run, ledger))?;
    ledger.attempt(Part::Schemas, |ledger| hashes::check_schemas(run, ledger))?;
    ledger.attempt(Part::Settings, |ledger| hashes::check_settings(run, ledger))?;
    for scoring in scorings {
        ledger.attempt(Part::Scorings, |ledger| {
            hashes::check_scoring(run, scoring, ledger)
        })?;
    }
    ledger.attempt(Part::Tasks, |ledger| tasks::check(run, ledger))?;
    ledger.attempt(Part::Calls, |ledger| calls::check(run, scorings, ledger))?;
    let (judgings, obstacle) = prepare(run, scorings, options.allow_commands, &mut ledger);
    ledger.attempt(Part::Trials, |ledger| {
        trials::check(run, scorings, &judgings, ledger)
    })?;

    let mut versions = scorings.iter().map(|scoring| scoring.scorer_version);
    Ok(Verification {
        run: run.path().to_owned(),
        digest: run.digest()?,
        tallies: ledger.tallies,
        gaps: ledger.gaps,
        counts: run.counts()?,
        other_scorer: versions.find(|version| *version != repeval_scorer::VERSION),
        obstacle,
    })
}

/// One for each scoring, and the first reason why one is `None`.
fn prepare<'a>(
    run: &RunFile,
    scorings: &'a [Scoring],
    allow_commands: bool,
    ledger: &mut Ledger,
) -> (Vec<Option<Judging<'a>>>, Option<Error>) {
    let mut judgings = Vec::new();
    let mut obstacle = None;
    for scoring in scorings {
        match Judging::prepare(run, scoring, allow_commands, ledger) {
            Ok(judging) => judgings.push(Some(judging)),
            Err(error) => {
                obstacle.get_or_insert(error);
                judgings.push(None);
            }
        }
    }
    (judgings, obstacle)
}
