//! `review import`: stores a filled-in sheet, and adds a scoring by all reviews so far.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use repeval_core::{Reviewer, ReviewerKind, Status};
use repeval_report::{Document, DrawMark, Origin, Report, Returned, Reviews, sheet_id};
use repeval_runner::JudgeAnswers;
use repeval_storage::{Outcome, Review, RunFile, Scoring, ScoringId};
use repeval_suite::SheetRow;

use crate::event::{Note, Warning};
use crate::output::{self, Writer};
use crate::runs::{self, LockedRun};
use crate::scorings::{Addition, ChosenVerifier, Corrected, Scored};
use crate::{Error, Events};

pub struct ReviewImportOptions {
    pub run: String,
    /// The scoring that holds where nobody has reviewed: the frozen one, unless another is named.
    pub scoring: Option<String>,
    pub sheet: PathBuf,
    pub reviewer: Reviewer,
    /// The new scoring's name.
    pub name: Option<String>,
    pub allow_commands: bool,
}

pub struct ImportSummary {
    pub run: PathBuf,
    pub scored: Scored,
    /// Whether reviewers differ on trials that nobody has adjudicated.
    pub has_disputes: bool,
    /// Whether the sheet counts as a random sample.
    pub origin: Origin,
    /// Success, as corrected by the random sample so far.
    pub correction: Document,
}

struct Sheet {
    reviews: Vec<Review>,
    returned: Returned,
}

#[derive(Debug, thiserror::Error)]
pub enum ReviewImportError {
    #[error("--reviewer is blank; name who filled the sheet in")]
    NoName,
    #[error("`{name}` has reviewed this run as a {kind}; give the same --kind, or another name")]
    OtherKind { name: String, kind: ReviewerKind },
    #[error(
        "{place}: `{id}` is not an id of this run's sheets; leave the ids as exported, and name \
         the run that they came from"
    )]
    UnknownId { place: String, id: String },
    #[error("{place}: the id `{id}` is used twice; keep one row")]
    RepeatedId { place: String, id: String },
    #[error("{} has no verdict; write pass or fail in its column `verdict`", .0.display())]
    NoVerdict(PathBuf),
}

/// How far the reviewers agree goes to `writer` as soon as the sheet is stored, since scoring may
/// then take long, or fail.
pub fn import_review(
    options: ReviewImportOptions,
    writer: &mut Writer<'_>,
    events: &Events,
) -> Result<ImportSummary, Error> {
    let LockedRun { run, lock } = runs::open_to_write(&options.run, events)?;
    let base = runs::choose_scoring(&run, options.scoring.as_deref(), events)?;
    let reviewer = identify(options.reviewer, &run)?;
    let verifier = ChosenVerifier::of(&base);
    // What would keep the scoring from being made is found before the sheet is stored.
    verifier.prepare(&run, options.allow_commands)?;
    let sheet = read_sheet(&options.sheet, &reviewer, &run, events)?;
    run.add_reviews(&lock, &sheet.reviews)?;

    let mut reviews = Reviews::load(&run)?;
    let origin = sheet.returned.origin(&run, &reviews)?;
    if let Origin::Random(trials) = &origin {
        reviews.add_to_sample(trials);
    }
    let agreement = reviews.document(&run).to_text();
    if !agreement.is_empty() {
        output::write_verdict(None, writer, &format!("{agreement}\n"))?;
    }

    let addition = Addition {
        base: &base,
        corrected: Corrected::new(),
        verifier: &verifier,
        judge_answers: inherited_answers(&run, &base)?,
        reviews: Some(&reviews),
        name: options.name.as_deref(),
        default_name: "reviewed",
        allow_commands: options.allow_commands,
    };
    let scored = addition.apply(&run, &lock, events)?;
    Ok(ImportSummary {
        run: run.path().to_owned(),
        scored,
        has_disputes: reviews.basis().disputed > 0,
        origin,
        correction: Report::compute(&run, &run.latest_scoring()?, &[])?.correction(),
    })
}

/// A name that differs from an earlier reviewer's only in case is that reviewer's.
fn identify(given: Reviewer, run: &RunFile) -> Result<Reviewer, Error> {
    let name = given.name.trim().to_owned();
    if name.is_empty() {
        return Err(ReviewImportError::NoName.into());
    }
    let known = Reviews::load(run)?
        .reviewers()
        .into_iter()
        .find(|known| known.name.to_lowercase() == name.to_lowercase());
    let Some(Reviewer { name, kind, .. }) = known else {
        return Ok(Reviewer { name, ..given });
    };
    if kind != given.kind {
        return Err(ReviewImportError::OtherKind { name, kind }.into());
    }
    Ok(Reviewer { name, ..given })
}

/// The judge is heard only if `base` has heard it.
fn inherited_answers(run: &RunFile, base: &Scoring) -> Result<Option<JudgeAnswers>, Error> {
    if base.basis.judge.is_some()
        && let Some(judge) = &base.verifier.judge
    {
        return Ok(Some(JudgeAnswers::load(run, judge)?));
    }
    Ok(None)
}

fn read_sheet(
    path: &Path,
    reviewer: &Reviewer,
    run: &RunFile,
    events: &Events,
) -> Result<Sheet, Error> {
    let loaded = repeval_suite::load_review_sheet(path)?;
    events.warn_of(&loaded.warnings);
    let rows = loaded.value;
    let outcomes = outcomes_by_sheet_id(&rows, run)?;
    let mut marks = rows.iter().filter_map(|row| row.draw.as_deref());
    let returned = Returned {
        mark: marks.find_map(DrawMark::parse),
        trials: outcomes.values().map(|trial| trial.id.clone()).collect(),
    };

    let mut reviews = Vec::new();
    let mut left_open = 0;
    let mut stray_notes = Vec::new();
    let mut seen = HashSet::new();
    for row in rows {
        let SheetRow { place, id, .. } = row;
        let Some(outcome) = outcomes.get(&id.to_lowercase()) else {
            return Err(ReviewImportError::UnknownId { place, id }.into());
        };
        let is_first = seen.insert(outcome.position);
        if !is_first {
            return Err(ReviewImportError::RepeatedId { place, id }.into());
        }
        let Some(passes) = row.passes else {
            left_open += 1;
            if row.note.is_some() {
                stray_notes.push(place);
            }
            continue;
        };
        reviews.push(Review {
            position: outcome.position,
            trial: outcome.id.clone(),
            task: outcome.task,
            reviewer: reviewer.clone(),
            passes,
            note: row.note,
        });
    }
    if reviews.is_empty() {
        return Err(ReviewImportError::NoVerdict(path.to_owned()).into());
    }
    if !stray_notes.is_empty() {
        events.warn(Warning::NotesWithoutVerdict(stray_notes));
    }
    events.note(Note::SheetRead {
        reviewer: reviewer.name.clone(),
        verdicts: reviews.len(),
        left_open,
    });
    Ok(Sheet { reviews, returned })
}

/// The trials that `rows` name, of those that got a reply.
fn outcomes_by_sheet_id(
    rows: &[SheetRow],
    run: &RunFile,
) -> Result<HashMap<String, Outcome>, Error> {
    let wanted: HashSet<_> = rows.iter().map(|row| row.id.to_lowercase()).collect();
    let mut outcomes = HashMap::new();
    run.each_outcome(ScoringId::FROZEN, |outcome| {
        let id = sheet_id(run, &outcome.id);
        if outcome.status == Status::Replied && wanted.contains(&id) {
            outcomes.insert(id, outcome);
        }
        Ok::<_, Error>(())
    })?;
    Ok(outcomes)
}
