use std::collections::{HashMap, HashSet};
use std::path::PathBuf;

use clap::builder::NonEmptyStringValueParser;
use repeval_core::text::count;
use repeval_core::{Cause, Reviewer, ReviewerKind, Status};
use repeval_report::{Draw, Reviews, sheet_id, write_sheet};
use repeval_runner::JudgeAnswers;
use repeval_storage::{Lock, Review, RunFile, ScoringId};

use crate::args::{RunName, word};
use crate::exit::{CommandResult, Exit, Failure};
use crate::scorings::{self, Addition};
use crate::{console, locate};

/// Have outputs reviewed blind, in a spreadsheet, and score the run by the reviews
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  repeval review export latest --sample 50 -o sheet.csv\n  \
    repeval review import latest sheet.csv --reviewer first --kind person"
)]
pub(crate) struct Flags {
    #[command(subcommand)]
    action: Action,
}

#[derive(clap::Subcommand)]
enum Action {
    Export(Export),
    Import(Import),
}

/// Write a sheet of outputs, shuffled, without model, condition, label or verdict
#[derive(clap::Args)]
#[command(after_help = "Example:\n  repeval review export latest --cause wrong_value -o sheet.csv")]
struct Export {
    #[command(flatten)]
    run: RunName,
    /// Draw so many trials at random [default: all]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    sample: Option<u32>,
    /// Only trials with this cause. May be repeated
    #[arg(long = "cause", value_name = "CAUSE", value_parser = word::<Cause>(), hide_possible_values = true)]
    causes: Vec<Cause>,
    /// Only trials on which reviewers differ, with their notes, for an adjudicator
    #[arg(long)]
    disputes: bool,
    /// [default: the suite's]
    #[arg(long)]
    seed: Option<u64>,
    /// The scoring whose findings --cause looks at [default: the frozen one]
    #[arg(long, value_name = "NAME")]
    scoring: Option<String>,
    /// Write to this CSV file instead of stdout. It must not exist
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
}

/// Take a filled-in sheet back, and add a scoring by all reviews so far
#[derive(clap::Args)]
#[command(
    override_usage = "repeval review import [OPTIONS] --reviewer <NAME> --kind <KIND> [RUN] <SHEET>",
    allow_missing_positional = true
)]
#[command(
    after_help = "Example:\n  repeval review import latest disputes.xlsx --reviewer third --kind person --adjudicate"
)]
struct Import {
    #[command(flatten)]
    run: RunName,
    /// With the columns id, verdict (pass or fail) and note
    sheet: PathBuf,
    /// Who filled it in. Reports give this name
    #[arg(long, value_name = "NAME", value_parser = NonEmptyStringValueParser::new())]
    reviewer: String,
    #[arg(long, value_parser = word::<ReviewerKind>())]
    kind: ReviewerKind,
    /// These verdicts decide, whatever other reviewers said
    #[arg(long)]
    adjudicate: bool,
    /// The scoring that holds where nobody has reviewed [default: the frozen one]
    #[arg(long, value_name = "NAME")]
    scoring: Option<String>,
    /// The new scoring's name [default: reviewed, then reviewed-2, and so on]
    #[arg(long, value_parser = NonEmptyStringValueParser::new())]
    name: Option<String>,
    /// Run the verifier's commands
    #[arg(long)]
    allow_commands: bool,
}

pub(crate) fn execute(flags: &Flags) -> CommandResult {
    match &flags.action {
        Action::Export(flags) => export(flags),
        Action::Import(flags) => import(flags),
    }
}

fn export(flags: &Export) -> CommandResult {
    if let Some(path) = flags.output.as_ref().filter(|path| path.is_file()) {
        return Err(format!(
            "{} already exists, and may hold someone's verdicts; choose another name",
            path.display()
        )
        .into());
    }
    if let Some(path) = flags
        .output
        .as_ref()
        .filter(|path| path.extension().is_some_and(|ending| ending != "csv"))
    {
        return Err(format!(
            "the sheet is CSV, which Excel opens; write it to {}",
            path.with_extension("csv").display()
        )
        .into());
    }
    let (run, scoring) = locate::read(&flags.run.run, flags.scoring.as_deref())?;
    let draw = Draw {
        causes: flags.causes.clone(),
        only_disputes: flags.disputes,
        sample: flags.sample.map(|sample| sample as usize),
        seed: flags.seed.unwrap_or(run.experiment.seed),
    };
    let trials = draw.trials(&run, &scoring)?;
    if trials.is_empty() {
        return Err("no trial with a reply fits these flags, so there is nothing to review".into());
    }
    console::write_to(flags.output.as_deref(), |output| {
        Ok(write_sheet(
            &run,
            &scoring,
            &trials,
            flags.disputes,
            output,
        )?)
    })?;
    console::say(format!(
        "The sheet has {}. Under `verdict`, write pass if the output is right for its input, whatever its form, or else fail.",
        count(trials.len(), "output")
    ));
    Ok(Exit::Done)
}

fn import(flags: &Import) -> CommandResult {
    let run = RunFile::open(&locate::path(&flags.run.run)?)?;
    let (lock, base) = (
        Lock::acquire(run.path())?,
        locate::find_scoring(&run, flags.scoring.as_deref())?,
    );
    let known = Reviews::load(&run)?
        .reviewers()
        .into_iter()
        .find(|known| known.name.to_lowercase() == flags.reviewer.trim().to_lowercase());
    let name = known
        .as_ref()
        .map_or(flags.reviewer.trim(), |known| &known.name)
        .to_owned();
    let reviewer = Reviewer {
        name,
        kind: flags.kind,
        adjudicates: flags.adjudicate,
    };
    if let Some(known) = known.filter(|known| known.kind != reviewer.kind) {
        return Err(format!(
            "`{}` has reviewed this run as a {}; give the same --kind, or another name",
            known.name, known.kind
        )
        .into());
    }
    scorings::verifying(&run, &base.verifier, &Vec::new(), flags.allow_commands)?;
    run.add_reviews(&lock, &read_sheet(&run, flags, &reviewer)?)?;
    let reviews = Reviews::load(&run)?;
    let agreement = reviews.document(&run).to_text();
    console::print_verdict(&if agreement.is_empty() {
        agreement
    } else {
        agreement + "\n"
    })?;
    let heard = base
        .verifier
        .judge
        .as_ref()
        .filter(|_| base.basis.judge.is_some());
    let addition = Addition {
        base: &base,
        corrected: HashMap::new(),
        verifier: &base.verifier,
        files: &Vec::new(),
        judge_answers: heard
            .map(|judge| JudgeAnswers::load(&run, judge))
            .transpose()?,
        reviews: Some(&reviews),
        name: flags.name.as_deref(),
        default_name: "reviewed",
        allow_commands: flags.allow_commands,
    };
    addition.apply(&run, &lock)?;
    if reviews.basis().disputed > 0 {
        let path = console::path(run.path());
        console::say(format!(
            "To settle the disputes: repeval review export {path} --disputes -o disputes.csv, and import it with --adjudicate"
        ));
    }
    Ok(Exit::Done)
}

fn read_sheet(run: &RunFile, flags: &Import, reviewer: &Reviewer) -> Result<Vec<Review>, Failure> {
    let (rows, warnings) = repeval_suite::load_review_sheet(&flags.sheet)?;
    warnings.iter().for_each(console::warn);
    let (wanted, mut trials) = (
        rows.iter()
            .map(|row| row.id.to_lowercase())
            .collect::<HashSet<_>>(),
        HashMap::new(),
    );
    run.each_outcome(ScoringId::FROZEN, |outcome| {
        let id = sheet_id(run, &outcome.id);
        trials.extend(
            (outcome.status == Status::Replied && wanted.contains(&id)).then_some((id, outcome)),
        );
        Ok::<_, Failure>(())
    })?;
    let (mut reviews, mut seen, total) = (Vec::new(), HashSet::new(), rows.len());
    for row in rows {
        let outcome = trials.get(&row.id.to_lowercase()).ok_or_else(|| {
            format!("{}: `{}` is not an id of this run's sheets; leave the ids as exported, and name the run that they came from", row.place, row.id)
        })?;
        if !seen.insert(outcome.position) {
            return Err(format!(
                "{}: the id `{}` is used twice; keep one row",
                row.place, row.id
            )
            .into());
        }
        reviews.extend(row.passes.map(|passes| Review {
            position: outcome.position,
            trial: outcome.id.clone(),
            task: outcome.task,
            reviewer: reviewer.clone(),
            passes,
            note: row.note,
        }));
    }
    if reviews.is_empty() {
        return Err(format!(
            "{} has no verdict; write pass or fail in its column `verdict`",
            flags.sheet.display()
        )
        .into());
    }
    console::say(format!(
        "Read {} of {}; {} left open.",
        count(reviews.len(), "verdict"),
        reviewer.name,
        total - reviews.len()
    ));
    Ok(reviews)
}
