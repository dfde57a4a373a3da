//! The flags that several commands share. Their doc comments are the text of `--help`.

use std::path::PathBuf;

use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::{Args, value_parser};
use repeval::calls::{LimitOverrides, Trust};
use repeval::ops::{LaunchOptions, Selector};
use repeval::runs::LATEST;
use repeval::suite::SuiteOptions;
use repeval_core::{Choice, Limits, Sampling, SamplingChanges, Setting, Usd, Word};
use repeval_report::{Dimension, Gate, Gates};
use repeval_suite::parse_temperature;
use serde_json::Number;

use crate::sides::selector;

/// Why a flag's value is refused, as clap takes it.
pub(crate) type BadValue = Box<dyn std::error::Error + Send + Sync>;

const MOST_REPEATS: i64 = 1_000_000;
const SHORTEST_TIMEOUT_S: f64 = 0.001;

/// Which suite, and how it is read.
#[derive(Args)]
pub(crate) struct SuiteFlags {
    /// A folder with a suite.toml, or a manifest
    suite: PathBuf,
    /// Run this model: one that the suite names, or PROVIDER/MODEL. May be repeated
    #[arg(long = "model", value_name = "MODEL")]
    models: Vec<String>,
    /// Repeats of each task, in place of the suite's
    #[arg(long, value_name = "N", value_parser = value_parser!(u32).range(1..=MOST_REPEATS))]
    repeats: Option<u32>,
    /// From 0 to 2, or `omit` to send none, in place of the suite's and each model's
    #[arg(long, value_name = "T", value_parser = parse_temperature)]
    temperature: Option<Setting<Number>>,
    /// The cap on each reply, in place of the suite's and each model's. Reasoning counts against it
    #[arg(long, value_name = "N")]
    #[arg(value_parser = value_parser!(u32).range(1..=i64::from(Sampling::HIGHEST_CAP)))]
    max_output_tokens: Option<u32>,
    /// The probes that settle output = "auto" [default: capabilities.json, here and in the suite's
    /// folder]
    #[arg(long, value_name = "FILE")]
    capabilities: Option<PathBuf>,
    /// Let the suite read files outside its folder
    #[arg(long)]
    allow_outside_files: bool,
}

/// Which part of a suite. Each flag narrows what those above it leave.
#[derive(Args)]
#[command(
    next_help_heading = "Subsets (a repeated flag takes any of its values; all flags must hold)"
)]
pub(crate) struct SubsetFlags {
    /// Only this task: ID, or FAMILY/ID
    #[arg(long = "task", value_name = "ID")]
    tasks: Vec<String>,
    /// Only this family
    #[arg(long = "family", value_name = "NAME")]
    families: Vec<String>,
    /// Only this condition
    #[arg(long = "condition", value_name = "NAME")]
    conditions: Vec<String>,
    /// Only the tasks, models or conditions with this tag
    #[arg(long = "tag", value_name = "NAME=VALUE", value_parser = tag)]
    tags: Vec<Tag>,
    /// Only the tasks that did not succeed in this run, which :KEY=VALUE,… narrows as in `compare`
    #[arg(long, value_name = "RUN", value_parser = selector)]
    failed_in: Option<Selector>,
    /// Take only the first N tasks of each family
    #[arg(long, value_name = "N", value_parser = value_parser!(u32).range(1..))]
    limit: Option<u32>,
    /// Draw N tasks in all, evenly from the families, by the suite's seed
    #[arg(long, value_name = "N", value_parser = value_parser!(u32).range(1..))]
    sample: Option<u32>,
}

#[derive(Clone)]
struct Tag {
    name: String,
    value: String,
}

/// A stored run.
#[derive(Args)]
pub(crate) struct RunName {
    /// A run file, the name of a run or suite under runs/, or `latest`
    #[arg(default_value = LATEST)]
    pub(crate) run: String,
}

/// Which figures, and where to.
#[derive(Args)]
pub(crate) struct ViewFlags {
    /// Any of model, condition, family, group, task and tags.NAME [default: model,condition and any
    /// group]
    #[arg(long, value_name = "COLUMNS", value_delimiter = ',')]
    pub(crate) by: Vec<Dimension>,
    /// A scoring that `rescore` added, or `latest` for the newest [default: the frozen one]
    #[arg(long, value_name = "NAME")]
    pub(crate) scoring: Option<String>,
    /// Write to this file instead of stdout
    #[arg(short, long, value_name = "FILE")]
    pub(crate) output: Option<PathBuf>,
}

/// Thresholds that decide the exit code.
#[derive(Args)]
pub(crate) struct GateFlags {
    /// Exit with 1 unless every row meets this: 'success>=0.9', 'f1.low>=0.8',
    /// 'field[/total]>=0.95', 'errors<=0.01', 'latency_p95_ms<=2000' or 'cost_usd<=1'.
    /// 'group=control:success>=0.9' gates only those trials. May be repeated
    #[arg(long = "gate", value_name = "GATE", value_parser = gate_on_rate)]
    gates: Vec<Gate>,
    /// Gate only the trials that got a reply, though the others could hide a loss
    #[arg(long, requires = "gates")]
    allow_errors: bool,
}

/// What `run` and `resume` share.
#[derive(Args)]
pub(crate) struct LaunchFlags {
    #[command(flatten)]
    gates: GateFlags,
    #[command(flatten)]
    limits: LimitFlags,
    /// Go on with a cell whose every call meets the same rejection, and count its trials as errors
    #[arg(long, help_heading = "Limits")]
    count_rejections: bool,
    #[command(flatten)]
    batches: BatchFlags,
    #[command(flatten)]
    trust: TrustFlags,
}

/// How to operate. These override the suite's `[limits]`, and hold for later resumes too.
#[derive(Args)]
#[command(next_help_heading = "Limits")]
pub(crate) struct LimitFlags {
    /// Calls in flight at once, over all models
    #[arg(long, value_name = "N")]
    #[arg(value_parser = value_parser!(u32).range(1..=i64::from(Limits::MAX_CONCURRENCY)))]
    concurrency: Option<u32>,
    /// The most that the whole run may spend, across resumes
    #[arg(long, value_name = "USD")]
    budget: Option<Usd>,
    /// The deadline of each call
    #[arg(long, value_name = "SECONDS")]
    #[arg(value_parser = |text: &str| seconds(text, SHORTEST_TIMEOUT_S))]
    timeout: Option<f64>,
    /// Further tries after a transient fault
    #[arg(long, value_name = "N")]
    #[arg(value_parser = value_parser!(u32).range(..=i64::from(Limits::MAX_RETRIES)))]
    retries: Option<u32>,
    /// How long to wait for a provider that is down; at 0, its trials become errors instead
    #[arg(long, value_name = "SECONDS", value_parser = |text: &str| seconds(text, 0.0))]
    outage: Option<f64>,
}

/// These too hold for later resumes.
#[derive(Args)]
#[command(next_help_heading = "Batches")]
struct BatchFlags {
    /// Send the calls through OpenAI's and Anthropic's batch APIs, at half the price. Results may
    /// take a day
    #[arg(long)]
    batch: bool,
    /// At most so many calls in one batch [default: as many as the provider takes]
    #[arg(long, value_name = "N", requires = "batch")]
    #[arg(value_parser = value_parser!(u32).range(1..))]
    batch_size: Option<u32>,
    /// Make the remaining calls directly. A batch that is still open is given up, and may be
    /// charged all the same
    #[arg(long, conflicts_with = "batch")]
    no_batch: bool,
}

/// What a suite or run file, which may come from a stranger, is allowed to do.
#[derive(Args)]
#[command(next_help_heading = "Trust")]
pub(crate) struct TrustFlags {
    /// Send keys to this host, though only the suite or run file names it. May be repeated
    #[arg(long = "allow-host", value_name = "HOST")]
    hosts: Vec<String>,
    /// Run the commands of targets, tools and verifiers
    #[arg(long)]
    allow_commands: bool,
}

impl SuiteFlags {
    pub(crate) fn narrowed_by(self, subset: SubsetFlags) -> SuiteOptions {
        let mut choice = Choice {
            tasks: subset.tasks,
            families: subset.families,
            conditions: subset.conditions,
            sample: subset.sample.map(|size| size as usize),
            ..Choice::default()
        };
        for Tag { name, value } in subset.tags {
            choice.tags.entry(name).or_default().push(value);
        }
        SuiteOptions {
            path: self.suite,
            models: self.models,
            repeats: self.repeats,
            sampling: SamplingChanges {
                temperature: self.temperature,
                max_output_tokens: self.max_output_tokens,
                ..SamplingChanges::default()
            },
            limit: subset.limit.map(|limit| limit as usize),
            choice,
            failed_in: subset.failed_in,
            capabilities: self.capabilities,
            allow_outside_files: self.allow_outside_files,
        }
    }
}

impl From<GateFlags> for Gates {
    fn from(flags: GateFlags) -> Self {
        Self {
            all: flags.gates,
            allow_errors: flags.allow_errors,
        }
    }
}

impl From<LaunchFlags> for LaunchOptions {
    fn from(flags: LaunchFlags) -> Self {
        let mut limits = LimitOverrides::from(flags.limits);
        if flags.batches.batch {
            limits.batch = Some(true);
        }
        if flags.batches.no_batch {
            limits.batch = Some(false);
        }
        limits.count_rejections = flags.count_rejections;
        limits.batch_size = flags.batches.batch_size;
        Self {
            gates: flags.gates.into(),
            limits,
            trust: flags.trust.into(),
        }
    }
}

impl From<LimitFlags> for LimitOverrides {
    fn from(flags: LimitFlags) -> Self {
        Self {
            concurrency: flags.concurrency,
            budget_usd: flags.budget,
            timeout_s: flags.timeout,
            retries: flags.retries,
            outage_s: flags.outage,
            ..Self::default()
        }
    }
}

impl From<TrustFlags> for Trust {
    fn from(flags: TrustFlags) -> Self {
        Self {
            hosts: flags.hosts,
            allow_commands: flags.allow_commands,
        }
    }
}

/// Parses a flag that takes one word of a fixed set, which `--help` then lists.
pub(crate) fn word<W: Word + Send + Sync + 'static>() -> impl TypedValueParser<Value = W> {
    PossibleValuesParser::new(W::all().map(W::as_str)).try_map(|text| W::parse_or_hint(&text))
}

fn tag(text: &str) -> Result<Tag, BadValue> {
    let Some((name, value)) = text.split_once('=') else {
        return Err("write a tag as NAME=VALUE, as in lang=de".into());
    };
    Ok(Tag {
        name: name.to_owned(),
        value: value.to_owned(),
    })
}

fn gate_on_rate(text: &str) -> Result<Gate, BadValue> {
    let gate: Gate = text.parse()?;
    if gate.is_difference {
        return Err("a gate on a difference belongs to `compare`".into());
    }
    Ok(gate)
}

fn seconds(text: &str, least: f64) -> Result<f64, BadValue> {
    let most = Limits::MAX_SECONDS;
    match text.parse() {
        Ok(seconds) if (least..=most).contains(&seconds) => Ok(seconds),
        _ => Err(format!("give a number of seconds from {least} to {most}").into()),
    }
}
