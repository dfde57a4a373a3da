//! The command line. The flags of each command stand with that command; those that several share stand here.

use std::path::{Path, PathBuf};

use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::{Args, Parser, Subcommand, value_parser};
use repeval_core::{Limits, Usd, Word};
use repeval_report::{Dimension, Format};

use crate::commands::{
    check, compare, completions, export, init, judge, list, merge, probe, report, rescore, resume,
    review, run, schema, show, validate,
};

/// Measures whether a model, behind a given provider, keeps an output contract, and why not when it fails.
#[derive(Parser)]
#[command(name = "repeval", version, max_term_width = 100)]
#[command(
    after_help = "Start with:\n  repeval init my-suite\n  repeval run my-suite\n\n\
    Exit codes: 0 done; 1 a gate or check failed; 2 bad usage or input; 3 stopped early and resumable; \
    4 a fault of the tool; 130 interrupted."
)]
pub(crate) struct Cli {
    #[command(subcommand)]
    pub(crate) command: Command,
}

#[derive(Subcommand)]
pub(crate) enum Command {
    Init(init::Flags),
    Validate(validate::Flags),
    Run(run::Flags),
    Resume(resume::Flags),
    Rescore(rescore::Flags),
    Report(report::Flags),
    Export(export::Flags),
    Compare(compare::Flags),
    List(list::Flags),
    Show(show::Flags),
    Check(check::Flags),
    Schema(schema::Flags),
    Probe(probe::Flags),
    Judge(judge::Flags),
    Review(review::Flags),
    Merge(merge::Flags),
    Completions(completions::Flags),
}

/// Which suite, and which part of it.
#[derive(Args)]
pub(crate) struct Plan {
    /// A folder with a suite.toml, or a manifest
    pub(crate) suite: PathBuf,
    /// Run this model: one that the suite names, or PROVIDER/MODEL. May be repeated
    #[arg(long = "model", value_name = "MODEL")]
    pub(crate) models: Vec<String>,
    /// Repeats of each task, in place of the suite's
    #[arg(long, value_name = "N", value_parser = value_parser!(u32).range(1..=1_000_000))]
    repeats: Option<u32>,
    /// Take only the first N tasks of each family
    #[arg(long, value_name = "N", value_parser = value_parser!(u32).range(1..))]
    limit: Option<u32>,
    /// The probes that settle output = "auto" [default: capabilities.json, here and in the suite's folder]
    #[arg(long, value_name = "FILE")]
    capabilities: Option<PathBuf>,
    /// Let the suite read files outside its folder
    #[arg(long)]
    allow_outside_files: bool,
}

impl Plan {
    /// Prints the suite's warnings.
    pub(crate) fn load(&self, advise: bool) -> Result<repeval_suite::Suite, crate::exit::Failure> {
        let options = repeval_suite::Options {
            models: self.models.clone(),
            repeats: self.repeats,
            limit: self.limit.map(|limit| limit as usize),
            allow_outside_files: self.allow_outside_files,
            advise,
        };
        let mut suite = repeval_suite::Suite::load(&self.suite, &options)?;
        suite.warnings.iter().for_each(crate::console::warn);
        crate::capabilities::settle_modes(&mut suite, self.capabilities.as_deref())?;
        Ok(suite)
    }
}

/// How to operate. These override the suite's `[limits]`, and hold for later resumes too.
#[derive(Args)]
#[command(next_help_heading = "Limits")]
pub(crate) struct LimitFlags {
    /// Calls in flight at once, over all models
    #[arg(long, value_name = "N", value_parser = value_parser!(u32).range(1..=i64::from(Limits::MAX_CONCURRENCY)))]
    concurrency: Option<u32>,
    /// The most that the whole run may spend, across resumes
    #[arg(long, value_name = "USD")]
    budget: Option<Usd>,
    /// The deadline of each call
    #[arg(long, value_name = "SECONDS", value_parser = |text: &str| seconds(text, 0.001))]
    timeout: Option<f64>,
    /// Further tries after a transient fault
    #[arg(long, value_name = "N", value_parser = value_parser!(u32).range(..=i64::from(Limits::MAX_RETRIES)))]
    retries: Option<u32>,
    /// How long to wait for a provider that is down; at 0, its trials become errors instead
    #[arg(long, value_name = "SECONDS", value_parser = |text: &str| seconds(text, 0.0))]
    outage: Option<f64>,
}

impl LimitFlags {
    pub(crate) fn over(&self, limits: Limits) -> Limits {
        // Stored limits are clamped: a run file may have been edited.
        Limits {
            concurrency: self
                .concurrency
                .unwrap_or(limits.concurrency)
                .clamp(1, Limits::MAX_CONCURRENCY),
            budget_usd: self.budget.or(limits.budget_usd),
            timeout_s: self
                .timeout
                .unwrap_or(limits.timeout_s)
                .clamp(0.0, Limits::MAX_SECONDS),
            retries: self
                .retries
                .unwrap_or(limits.retries)
                .min(Limits::MAX_RETRIES),
            outage_s: self
                .outage
                .unwrap_or(limits.outage_s)
                .clamp(0.0, Limits::MAX_SECONDS),
            ..limits
        }
    }
}

/// These too hold for later resumes.
#[derive(Args)]
#[command(next_help_heading = "Batches")]
pub(crate) struct BatchFlags {
    /// Send the calls through OpenAI's and Anthropic's batch APIs, at half the price. Results may take a day
    #[arg(long)]
    batch: bool,
    /// At most so many calls in one batch [default: as many as the provider takes]
    #[arg(long, value_name = "N", requires = "batch", value_parser = value_parser!(u32).range(1..))]
    batch_size: Option<u32>,
    /// Make the remaining calls directly. A batch that is still open is given up, and may be charged all the same
    #[arg(long, conflicts_with = "batch")]
    no_batch: bool,
}

impl BatchFlags {
    pub(crate) fn over(&self, limits: Limits) -> Limits {
        Limits {
            batch: (limits.batch || self.batch) && !self.no_batch,
            batch_size: self.batch_size.or(limits.batch_size),
            ..limits
        }
    }
}

fn seconds(text: &str, least: f64) -> Result<f64, String> {
    let seconds = text
        .parse()
        .ok()
        .filter(|seconds| (least..=Limits::MAX_SECONDS).contains(seconds));
    seconds.ok_or_else(|| {
        format!(
            "give a number of seconds from {least} to {}",
            Limits::MAX_SECONDS
        )
    })
}

/// What a suite or run file, which may come from a stranger, is allowed to do.
#[derive(Args)]
#[command(next_help_heading = "Trust")]
pub(crate) struct Trust {
    /// Send keys to this host, though only the suite or run file names it. May be repeated
    #[arg(long = "allow-host", value_name = "HOST")]
    pub(crate) hosts: Vec<String>,
    /// Run the commands of tools and verifiers
    #[arg(long)]
    pub(crate) allow_commands: bool,
}

impl Trust {
    /// As they must be given again.
    pub(crate) fn words(&self) -> String {
        let hosts = self
            .hosts
            .iter()
            .map(|host| format!(" --allow-host {}", crate::console::quoted(host)));
        hosts
            .chain(self.allow_commands.then(|| " --allow-commands".to_owned()))
            .collect()
    }
}

/// A stored run.
#[derive(Args)]
pub(crate) struct RunName {
    /// A run file, the name of a run or suite under runs/, or `latest`
    #[arg(default_value = "latest")]
    pub(crate) run: String,
}

/// A flag that takes one word of a fixed set, which `--help` then lists.
pub(crate) fn word<W: Word + Send + Sync + 'static>() -> impl TypedValueParser<Value = W> {
    PossibleValuesParser::new(W::all().map(W::as_str)).try_map(|text| W::parse_or_hint(&text))
}

/// Which figures, and where to.
#[derive(clap::Args)]
pub(crate) struct View {
    /// Any of model, condition, family, group, task and tags.NAME [default: model,condition and any group]
    #[arg(long, value_name = "COLUMNS", value_delimiter = ',')]
    pub(crate) by: Vec<Dimension>,
    /// A scoring that `rescore` added [default: the frozen one]
    #[arg(long, value_name = "NAME")]
    pub(crate) scoring: Option<String>,
    /// Write to this file instead of stdout
    #[arg(short, long, value_name = "FILE")]
    pub(crate) output: Option<PathBuf>,
}

pub(crate) fn format_for(flag: Option<Format>, output: Option<&Path>) -> Result<Format, String> {
    match (flag, output.and_then(|path| path.extension()?.to_str())) {
        (Some(format), _) => Ok(format),
        (_, None | Some("txt" | "log")) => Ok(Format::Text),
        (_, Some(ending)) => Format::of_extension(&ending.to_lowercase()).ok_or_else(|| {
            format!("no report ends in .{ending}: use .txt, .md, .html, .tex, .json or .xml, or name the --format")
        }),
    }
}
