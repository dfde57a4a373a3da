//! `repeval verify`: its flags, and what it found in words.

use repeval::ops::{self, Gap, Part, Tally, Verification, VerifyOptions};
use repeval_core::text::count;
use repeval_report::{Block, Document, Table};

use crate::exit::{CommandResult, Exit};
use crate::flags::RunName;
use crate::{console, live};

const MOST_NAMED: usize = 10;

/// Check a run's figures against its raw replies, and print a digest to cite
///
/// It judges every reply afresh, and makes no call.
#[derive(clap::Args)]
#[command(after_help = "Example:\n  repeval verify latest")]
pub(super) struct Flags {
    #[command(flatten)]
    run: RunName,
    /// Name every difference, and not only the first ten of each kind
    #[arg(long)]
    all: bool,
    /// Run the verifier's commands
    #[arg(long)]
    allow_commands: bool,
}

pub(super) fn execute(flags: Flags) -> CommandResult {
    let options = VerifyOptions {
        run: flags.run.run,
        allow_commands: flags.allow_commands,
        most_named: if flags.all { usize::MAX } else { MOST_NAMED },
    };
    let verification = ops::verify(options, &live::events())?;
    console::print_verdict(&describe(&verification).to_text())?;
    let holds = verification.differences() == 0;
    match verification.obstacle {
        Some(error) if holds => return Err(error),
        Some(error) => console::warn(error),
        None => {}
    }
    Ok(Exit::of_check(holds))
}

fn describe(verification: &Verification) -> Document {
    let mut document = Document::default();
    document.paragraph(conclusion(verification));
    let mut table = Table::new(["part"])
        .figures(["checked", "differ"])
        .texts(["held against"]);
    for (part, tally) in &verification.tallies {
        let (name, standard) = words_for(*part);
        let cells = [
            tally.checked.into(),
            tally.differing.into(),
            standard.into(),
        ];
        table.row([name], cells);
    }
    document.push(Block::Table(table));

    let tallies = verification.tallies.iter();
    let differences = tallies.flat_map(|(part, tally)| differences(*part, tally));
    list("Differences", differences.collect(), &mut document);
    let gaps = verification.gaps.iter();
    let gaps = gaps.map(|(gap, times)| describe_gap(gap, *times));
    list("Not checked", gaps.collect(), &mut document);

    if let Some(version) = verification.other_scorer {
        document.paragraph(format!(
            "Version {version} of the scorer judged this run, and this is version {}. A difference \
             in a verdict, a task or a call may thus be a fault that has since been mended, and \
             no edit. One in a hash or an id cannot.",
            repeval_scorer::VERSION
        ));
    }
    let counts = &verification.counts;
    if counts.pending > 0 {
        document.paragraph(format!(
            "The run is unfinished, with {} of its {} pending.",
            counts.pending,
            count(counts.total(), "trial")
        ));
    }
    document.paragraph(format!("Digest: {}", verification.digest));
    document
}

fn conclusion(verification: &Verification) -> String {
    let run = verification.run.display();
    match verification.differences() {
        0 if verification.obstacle.is_some() => format!("{run} was checked only in part."),
        0 if verification.gaps.is_empty() => format!("{run} holds: nothing differs."),
        0 => format!("{run} holds, as far as it can be checked."),
        differences => format!("{run} does not hold: {}.", count(differences, "difference")),
    }
}

/// Its name, and what it is held against.
fn words_for(part: Part) -> (&'static str, &'static str) {
    match part {
        Part::Files => ("files", "their hashes"),
        Part::Schemas => ("schemas", "their hashes"),
        Part::Settings => ("settings", "the suite's hash"),
        Part::Tasks => ("tasks", "the suite's files"),
        Part::Trials => ("trials", "their prompts, their calls and the plan"),
        Part::Calls => ("calls", "the raw responses and the prices"),
        Part::Scorings => ("scorings", "their verifiers, labels and reviews"),
        Part::Scores => ("scores", "the replies, judged afresh"),
    }
}

fn list(heading: &str, items: Vec<String>, document: &mut Document) {
    if !items.is_empty() {
        document.push(Block::Heading(heading.to_owned()));
        document.push(Block::List(items));
    }
}

fn differences(part: Part, tally: &Tally) -> Vec<String> {
    let mut lines = Vec::new();
    for (name, flaws) in &tally.named {
        let flaws: Vec<_> = flaws.iter().map(ToString::to_string).collect();
        lines.push(format!("{name}: {}", flaws.join("; ")));
    }
    let others = tally.differing - lines.len() as u64;
    if others > 0 {
        let (name, _) = words_for(part);
        lines.push(format!("{others} more among the {name}, which --all names"));
    }
    lines
}

fn describe_gap(gap: &Gap, times: u64) -> String {
    let calls = count(times, "call");
    let scores = count(times, "score");
    match gap {
        Gap::ImportedRecords => {
            "what the imported files say, of which the run holds only the hashes: \
            the tasks, the replies, and their recorded verdicts, tokens and costs"
                .to_owned()
        }
        Gap::SuiteUnreadable(reason) => format!("the tasks' inputs, groups and tags: {reason}"),
        Gap::UnknownJudge => format!("{calls} to a judge that no scoring has"),
        Gap::OtherPrice => format!(
            "the cost of {calls}, which another run or verifier priced, and not at this one's price"
        ),
        Gap::EventsWithheld => format!("{calls} whose events held a key, and were not kept"),
        Gap::WholeButFailed => format!("why {calls} failed, though a whole reply had come"),
        Gap::NotJudged(scoring) => format!("{scores} of the scoring {scoring}"),
        Gap::ReviewReplaced => format!("{scores} whose reviews a later sheet has replaced"),
        Gap::OtherDetails => format!(
            "the findings and other details of {scores}, which this version of the scorer gives \
             differently; their verdicts hold"
        ),
    }
}
