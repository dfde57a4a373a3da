//! `repeval judge` and `judge calibrate`: their flags, and a calibration as text or JSON.

use std::path::PathBuf;

use clap::builder::NonEmptyStringValueParser;
use repeval::ops::{
    self, CalibrateOptions, Calibrated, Disagreement, Dissent, JudgeOptions, Judged,
    JudgingOptions, Measurement,
};
use repeval_core::Bar;
use repeval_report::describe_calibration;
use serde_json::json;

use crate::exit::{CommandResult, Exit};
use crate::flags::{LimitFlags, RunName, TrustFlags};
use crate::live::{self, Attendance};
use crate::wording::GoOn;
use crate::{console, results};

/// Have a model judge a run's outputs. It makes real calls
///
/// Its findings count only after `judge calibrate` has shown that it meets the verifier's bar. A
/// question that the run holds a reply to is never asked again, so the same command goes on from
/// where it stopped.
#[derive(clap::Args)]
#[command(args_conflicts_with_subcommands = true)]
#[command(after_help = "Examples:\n  \
    repeval judge calibrate latest --labels labelled.jsonl\n  \
    repeval judge latest")]
pub(super) struct Flags {
    #[command(subcommand)]
    action: Option<Action>,
    /// Take the judge's calibration from this other run
    #[arg(long, value_name = "RUN")]
    calibration: Option<String>,
    /// The new scoring's name [default: judged]
    #[arg(long, value_parser = NonEmptyStringValueParser::new())]
    name: Option<String>,
    #[command(flatten)]
    judging: JudgingFlags,
}

#[derive(clap::Subcommand)]
enum Action {
    Calibrate(CalibrateFlags),
}

/// Measure the judge against labels. Exits with 1 if it misses the verifier's bar
#[derive(clap::Args)]
#[command(after_help = "Example:\n  \
    repeval judge calibrate latest --labels labelled.csv --verifier judged.toml")]
struct CalibrateFlags {
    /// Outputs, each with its task and its verdict [default: the run's settled reviews]
    #[arg(long, value_name = "FILE")]
    labels: Option<PathBuf>,
    /// Print the result as JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    judging: JudgingFlags,
}

#[derive(clap::Args)]
struct JudgingFlags {
    #[command(flatten)]
    run: RunName,
    /// The verifier that declares the judge [default: that of --scoring]
    #[arg(long, value_name = "FILE")]
    verifier: Option<PathBuf>,
    /// The scoring to start from, for its labels, its verifier and its reviews. `latest` is the
    /// newest [default: the frozen one]
    #[arg(long, value_name = "NAME")]
    scoring: Option<String>,
    #[command(flatten)]
    limits: LimitFlags,
    #[command(flatten)]
    trust: TrustFlags,
}

impl From<JudgingFlags> for JudgingOptions {
    fn from(flags: JudgingFlags) -> Self {
        Self {
            run: flags.run.run,
            scoring: flags.scoring,
            verifier: flags.verifier,
            limits: flags.limits.into(),
            trust: flags.trust.into(),
        }
    }
}

pub(super) async fn execute(flags: Flags) -> CommandResult {
    match flags.action {
        Some(Action::Calibrate(flags)) => calibrate(flags).await,
        None => judge(flags).await,
    }
}

async fn judge(flags: Flags) -> CommandResult {
    let options = JudgeOptions {
        judging: flags.judging.into(),
        calibration: flags.calibration,
        name: flags.name,
    };
    let Attendance { events, interrupt } = live::attend(GoOn::SameCommand);
    match ops::judge(options, &events, &interrupt).await? {
        Judged::Scored(scored) => {
            results::scored(&scored)?;
            Ok(Exit::Done)
        }
        Judged::Stopped(stop) => Ok(results::early_stop(&stop, None, &GoOn::SameCommand)),
    }
}

async fn calibrate(flags: CalibrateFlags) -> CommandResult {
    let options = CalibrateOptions {
        judging: flags.judging.into(),
        labels: flags.labels,
    };
    let Attendance { events, interrupt } = live::attend(GoOn::SameCommand);
    match ops::calibrate_judge(options, &events, &interrupt).await? {
        Calibrated::Measured(measurement) => {
            let text = if flags.json {
                as_json(&measurement)
            } else {
                as_text(&measurement)
            };
            console::print_verdict(&text)?;
            Ok(Exit::of_check(measurement.meets_bar))
        }
        Calibrated::Unanswered => {
            console::say(
                "Some questions got no reply (`export --table calls` says why), so nothing was \
                 measured. The same command asks them again.",
            );
            Ok(Exit::Stopped)
        }
        Calibrated::Stopped(stop) => Ok(results::early_stop(&stop, None, &GoOn::SameCommand)),
    }
}

fn as_json(measurement: &Measurement) -> String {
    let bar = Bar {
        wrong_caught: Some(measurement.bar.least_wrong_caught()),
        right_passed: Some(measurement.bar.least_right_passed()),
        ..measurement.bar
    };
    let json = json!({
        "judge": measurement.judge_hash,
        "calibration": measurement.calibration,
        "bar": bar,
        "validated": measurement.meets_bar,
        "disagreements": disagreements(measurement),
    });
    format!("{json:#}\n")
}

fn as_text(measurement: &Measurement) -> String {
    let document = describe_calibration(
        &measurement.model,
        &measurement.calibration,
        measurement.bar,
        &disagreements(measurement),
    );
    document.to_text()
}

fn disagreements(measurement: &Measurement) -> Vec<String> {
    measurement.disagreements.iter().map(describe).collect()
}

fn describe(disagreement: &Disagreement) -> String {
    let label = if disagreement.label_passes {
        "pass"
    } else {
        "fail"
    };
    let dissent = match &disagreement.dissent {
        Dissent::Unusable(reason) => reason.to_string(),
        Dissent::FindsNothing => "the judge finds nothing wrong".to_owned(),
        Dissent::Finds(finding) => {
            format!(
                "the judge calls {} wrong: {}",
                finding.path, finding.message
            )
        }
    };
    format!("{}: labelled {label}, but {dissent}", disagreement.name)
}
