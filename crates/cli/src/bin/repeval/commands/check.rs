use std::path::{Path, PathBuf};

use repeval_core::text::choose_from;
use repeval_core::{Family, OutputMode, Platform, Transcript, Verifier};
use repeval_report::{CheckReport, ROUNDING};
use repeval_runner::Verifying;
use repeval_scorer::{Case, Contract};
use repeval_suite::{LabelCheck, Outputs};

use crate::console;
use crate::exit::{CommandResult, Exit, Failure};
use crate::outputs::{Line, doubt};
use crate::scorings::files_in;

/// Judge outputs made elsewhere against a schema, offline
///
/// Each line may be a response of the Chat, Responses, Anthropic or Gemini API, a batch result, a record whose
/// --field holds the output, a bare output, or text. Exits with 1 if any output fails.
#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  repeval check responses.jsonl --schema invoice.schema.json --max-rate 0.05"
)]
pub(crate) struct Flags {
    /// A file of one output a line, or - for stdin; or a JSON or YAML list, or a CSV, TSV or xlsx table
    #[arg(default_value = "-")]
    file: PathBuf,
    /// The contract
    #[arg(long, value_name = "FILE")]
    schema: PathBuf,
    /// Also apply this verifier's tolerances, decisions and rules
    #[arg(long, value_name = "FILE")]
    verifier: Option<PathBuf>,
    /// Apply the parts of the verifier that are for this family
    #[arg(long, value_name = "NAME", requires = "verifier")]
    family: Option<String>,
    /// The top-level key or the column that holds each output [default for a table: output]. A record
    /// may also have id, input, expect and decision
    #[arg(long, value_name = "KEY")]
    field: Option<String>,
    /// Fail only if the failure rate is above this fraction
    #[arg(long, value_name = "FRACTION", value_parser = fraction)]
    max_rate: Option<f64>,
    /// Also show how the schema fits this platform's strict mode
    #[arg(long, value_parser = crate::args::word::<Platform>())]
    platform: Option<Platform>,
    /// Print the result as JSON
    #[arg(long)]
    json: bool,
    /// Run the verifier's commands
    #[arg(long)]
    allow_commands: bool,
}

fn fraction(text: &str) -> Result<f64, &'static str> {
    text.strip_suffix('%')
        .map_or_else(
            || text.parse(),
            |percent| percent.parse().map(|percent: f64| percent / 100.0),
        )
        .ok()
        .filter(|rate| (0.0..=1.0).contains(rate))
        .ok_or("give a fraction from 0 to 1, such as 0.05 for 5%")
}

pub(crate) fn execute(flags: &Flags) -> CommandResult {
    let (contract, warnings) = repeval_suite::load_contract(&flags.schema)?;
    warnings.iter().for_each(console::warn);
    let family = Family {
        name: flags.family.clone().unwrap_or_default(),
        ..Family::default()
    };
    let Outputs {
        lines,
        field,
        warnings,
    } = repeval_suite::load_outputs(&flags.file, flags.field.as_deref(), &contract)?;
    warnings.iter().for_each(console::warn);
    let verifying = verifying(flags, field.is_some(), &contract, &family)?;
    let verifier = verifying.scorer().verifier();
    let needs_input = verifier
        .fields_of(&family.name)
        .iter()
        .any(|check| !check.grounded.is_empty());
    let name = if flags.file == Path::new("-") {
        "stdin".to_owned()
    } else {
        flags.file.display().to_string()
    };

    let (mut report, mut has_records, mut first_fault) = (CheckReport::default(), false, None);
    let mut labels = LabelCheck::new(&name, &contract);
    for line in lines {
        let (number, text) = line?;
        if let Some(doubt) = (report.total() == 0)
            .then(|| doubt(&text, field.as_deref(), &contract))
            .flatten()
        {
            console::warn(format!("{name}:{number}: {doubt}"));
        }
        let mut line = match &field {
            _ if text.trim().is_empty() => continue,
            None => Line::read(&text, &contract),
            Some(field) => Line::read_record(&text, field, &contract)
                .inspect(|_| has_records = true)
                .unwrap_or_else(|reason| {
                    first_fault.get_or_insert_with(|| format!("{name}:{number}: {reason}"));
                    Line::without_output(reason)
                }),
        };
        if needs_input
            && line.task.input.is_null()
            && matches!(line.ending, repeval_core::Ending::Reply(_))
        {
            return Err(format!(
                "{name}:{number}: the verifier grounds a field in the input, but the record has no `input`"
            )
            .into());
        }
        line.task.labels.decision.take_if(|name| {
            verifier
                .decisions_of(&family.name)
                .iter()
                .all(|branch| branch.name != *name)
        });
        labels.add(number, &mut line.task);
        let transcript = Transcript {
            mode: OutputMode::PromptOnly,
            ending: line.ending,
            tool_calls: Vec::new(),
        };
        let case = Case {
            family: &family,
            task: &line.task,
            contract: &contract,
        };
        report.add(
            number,
            line.id,
            line.stop,
            verifying.score(&number.to_string(), case, &transcript),
        );
    }
    if let Some(fault) = first_fault.filter(|_| !has_records) {
        return Err(fault.into());
    }
    labels.finish()?.iter().for_each(console::warn);
    if report.total() == 0 {
        return Err(format!("{name} has no outputs to check").into());
    }
    console::print_verdict(&render(flags, &report, &contract))?;
    let fails = report.failure_rate() > flags.max_rate.map_or(0.0, |most| most + ROUNDING)
        || report.has_verifier_errors();
    Ok(if fails { Exit::Failed } else { Exit::Done })
}

fn render(flags: &Flags, report: &CheckReport, contract: &Contract) -> String {
    let fitted = flags.platform.map(|platform| {
        (
            repeval_schema::fit(&contract.schema().value, platform),
            platform,
        )
    });
    if flags.json {
        let mut json = report.to_json();
        fitted
            .into_iter()
            .for_each(|(items, platform)| json["fit"] = crate::fit::to_json(&items, platform));
        return format!("{json:#}\n");
    }
    let mut document = report.document();
    fitted.into_iter().for_each(|(items, platform)| {
        crate::fit::describe("The schema", &items, platform, false, &mut document)
    });
    document.to_text()
}

fn verifying(
    flags: &Flags,
    has_records: bool,
    contract: &Contract,
    family: &Family,
) -> Result<Verifying, Failure> {
    let Some(path) = &flags.verifier else {
        return Ok(Verifying::new(
            Verifier::default(),
            &files_in(&Vec::new()),
            false,
        )?);
    };
    let repeval_suite::LoadedVerifier {
        mut verifier,
        files,
        warnings,
    } = repeval_suite::load_verifier(path, None)?;
    let idle =
        repeval_suite::idle_checks(&verifier, path, &[(&family.name, &contract.schema().value)]);
    warnings.iter().chain(&idle).for_each(console::warn);
    if verifier.judge.is_some() {
        console::warn("the verifier's judge is not heard, since `check` makes no call");
    }
    let of_rules = verifier.rules.iter().flat_map(|rule| &rule.families).chain(
        verifier
            .commands
            .iter()
            .flat_map(|command| &command.families),
    );
    let named: Vec<_> = verifier
        .families
        .keys()
        .chain(of_rules)
        .map(String::as_str)
        .collect();
    match &flags.family {
        Some(name) if !named.is_empty() && !named.contains(&name.as_str()) => {
            console::warn(format!(
                "the verifier has nothing for the family `{name}` in particular: {}",
                choose_from(name, named)
            ));
        }
        None if !named.is_empty() => console::warn(
            "parts of the verifier are for particular families; pass --family to apply them",
        ),
        _ => {}
    }
    let mut fields = verifier.fields_of(&family.name).to_vec();
    for check in &mut fields {
        let lacks_input = !has_records && !std::mem::take(&mut check.grounded).is_empty();
        if std::mem::take(&mut check.cites_documents) || lacks_input {
            console::warn(format!(
                "where {} comes from is not checked: the lines do not hold its source",
                check.pattern
            ));
        }
    }
    verifier
        .families
        .entry(family.name.clone())
        .or_default()
        .fields = Some(fields);
    Ok(Verifying::new(verifier, &files_in(&files), flags.allow_commands)?.without_tasks())
}
