use std::collections::BTreeMap;
use std::path::PathBuf;
use std::time::Duration;

use clap::value_parser;
use repeval_core::text::count;
use repeval_core::{Limits, Model, Spending};
use repeval_report::{Block, Document, Table};
use repeval_runner::probe::{Capabilities, Outcome, Probe, Settings, probe};

use crate::exit::{CommandResult, Exit, Failure};
use crate::{access, capabilities, clients, console};

/// Measure which output modes each model's provider really enforces. Makes real calls
#[derive(clap::Args)]
#[command(after_help = "Example:\n  repeval probe --model ollama/llama3.2 --keywords")]
pub(crate) struct Flags {
    /// Probe this suite's models
    #[arg(required_unless_present = "models")]
    suite: Option<PathBuf>,
    /// One that the suite names, or PROVIDER/MODEL. May be repeated
    #[arg(long = "model", value_name = "MODEL")]
    models: Vec<String>,
    /// The file that the results are added to
    #[arg(long, value_name = "FILE", default_value = capabilities::FILE)]
    out: PathBuf,
    /// Also probe schema features one by one
    #[arg(long)]
    keywords: bool,
    /// Samples of each mode and feature
    #[arg(long, value_name = "N", default_value_t = 3, value_parser = value_parser!(u8).range(1..=50))]
    samples: u8,
    /// The cap on each reply. A model that reasons needs a high one
    #[arg(long, value_name = "N", default_value_t = 1024, value_parser = value_parser!(u32).range(1..))]
    max_output_tokens: u32,
    /// Send keys to this host, though only the suite names it. May be repeated
    #[arg(long = "allow-host", value_name = "HOST")]
    hosts: Vec<String>,
}

pub(crate) async fn execute(flags: &Flags) -> CommandResult {
    let (mut models, limits) = models(flags)?;
    models
        .iter_mut()
        .for_each(|model| model.max_output_tokens = flags.max_output_tokens);
    let mut capabilities = if flags.out.exists() {
        capabilities::read(&flags.out)?
    } else {
        Capabilities::default()
    };
    let wanted: Vec<_> = (0..models.len()).collect();
    let clients = clients::connect(
        &mut models,
        &wanted,
        &access::load(&flags.hosts)?,
        &BTreeMap::new(),
    )
    .await?;
    // A path that cannot be written fails before anything is paid for.
    save(flags, &capabilities)?;

    let timeout = Duration::from_secs_f64(limits.timeout_s);
    let settings = Settings {
        samples: flags.samples.into(),
        keywords: flags.keywords,
        timeout,
        retries: limits.retries.min(2),
    };
    let (mut probes, mut changes) = (Vec::new(), Vec::new());
    for repeval_runner::Route {
        model: index,
        target,
    } in &clients
    {
        let model = &models[*index];
        let found = probe(model, target.as_ref(), &settings, &|name, tested| {
            console::say(format!("{}: {name}: {}", model.name, tested.summary()))
        })
        .await;
        changes.extend(
            changes_since(&capabilities, model, &found)
                .into_iter()
                .map(|change| format!("{}: {change}", model.name)),
        );
        capabilities.probes.push(found.clone());
        save(flags, &capabilities)?;
        probes.push((model.name.as_str(), found));
    }
    console::print_verdict(&matrix(&probes, changes, flags).to_text())?;
    Ok(
        if probes
            .iter()
            .any(|(_, probe)| probe.error.is_some() && !probe.missing)
        {
            Exit::Stopped
        } else {
            Exit::Done
        },
    )
}

fn models(flags: &Flags) -> Result<(Vec<Model>, Limits), Failure> {
    let Some(suite) = &flags.suite else {
        let models = flags
            .models
            .iter()
            .map(|name| repeval_suite::parse_model_flag(name))
            .collect::<Result<_, _>>()?;
        return Ok((models, Limits::default()));
    };
    match repeval_suite::load_models(suite, &flags.models)? {
        (models, _) if models.is_empty() => {
            Err("the suite names no model; pass --model PROVIDER/MODEL".into())
        }
        found => Ok(found),
    }
}

fn save(flags: &Flags, capabilities: &Capabilities) -> Result<(), Failure> {
    console::write_to(Some(&flags.out), |output| {
        Ok(writeln!(output, "{:#}", serde_json::json!(capabilities))?)
    })
}

fn changes_since(earlier: &Capabilities, model: &Model, now: &Probe) -> Vec<String> {
    let Some(last) = earlier.of(model).next() else {
        return vec!["probed for the first time".to_owned()];
    };
    if last.missing != now.missing && (now.missing || now.error.is_none()) {
        return vec![
            if now.missing {
                "the model no longer exists"
            } else {
                "the model exists again"
            }
            .to_owned(),
        ];
    }
    let change = |(name, tested): (String, &repeval_runner::probe::Tested)| {
        let outcomes = earlier.of(model).filter_map(|probe| {
            Some((
                probe.results().find(|(known, _)| *known == name)?.1.outcome,
                probe.probed_at,
            ))
        });
        let (before, at) = outcomes
            .into_iter()
            .find(|(outcome, _)| *outcome != Outcome::Unknown)?;
        (before != tested.outcome).then(|| {
            format!(
                "{name} was {before} on {}, and is now {}",
                at.strftime("%Y-%m-%d"),
                tested.outcome
            )
        })
    };
    now.results().filter_map(change).collect()
}

fn matrix(probes: &[(&str, Probe)], changes: Vec<String>, flags: &Flags) -> Document {
    let mut document = Document::default();
    let mut modes = Table::new(["model"]).texts(
        probes
            .iter()
            .take(1)
            .flat_map(|(_, probe)| probe.modes.keys()),
    );
    let mut keywords = Table::new(["model"]).texts(["feature", "outcome"]);
    let (mut notes, mut spending) = (Vec::new(), Spending::default());
    for (name, probe) in probes {
        modes.row(
            [name],
            probe.modes.values().map(|tested| tested.summary().into()),
        );
        probe.keywords.iter().for_each(|(keyword, tested)| {
            keywords.row([name], [keyword.into(), tested.summary().into()])
        });
        match &probe.error {
            Some(error) if probe.missing => {
                notes.push(format!("{name}: the provider has no such model: {error}"))
            }
            Some(error) => notes.push(format!("{name}: the probe stopped: {error}")),
            None => notes.extend(probe.results().filter_map(|(what, tested)| {
                Some(format!("{name}, {what}: {}", tested.note.as_ref()?))
            })),
        }
        spending += probe.spending();
    }
    document.push(Block::Table(modes));
    document.section("Schema features, under json_schema", keywords);
    let changes = if changes.is_empty() {
        vec!["nothing".to_owned()]
    } else {
        changes
    };
    for (heading, items) in [("Why", notes), ("Changed since the last probe", changes)]
        .into_iter()
        .filter(|(_, items)| !items.is_empty())
    {
        document.push(Block::Heading(heading.to_owned()));
        document.push(Block::List(items));
    }
    document.paragraph(format!(
        "{}, cost {}. The evidence is in {}.",
        count(spending.calls, "call"),
        spending.summary(),
        flags.out.display()
    ));
    document
}
