//! Words each warning, with its remedy where there is one.

use repeval::event::Warning;
use repeval::ops::Doubt;
use repeval::runs::FOLDER;
use repeval_core::text::{choose_from, count, excerpt};

const MOST_LISTED_CHARACTERS: usize = 400;

pub(crate) fn warning(warning: Warning) -> String {
    match warning {
        Warning::InFile(problem) => problem.to_string(),
        Warning::Ladder(warning) => warning,
        Warning::UnlabelledFields(fields) => format!(
            "no task has a label for {}, so any value passes there; if a column holds one, name \
             it like expect.{}",
            excerpt(&fields.join(", "), MOST_LISTED_CHARACTERS),
            fields[0]
        ),
        Warning::SchemaRefused {
            platform,
            families,
            condition,
            can_be_adapted,
        } => {
            let families = families.join(", ");
            let remedy = if can_be_adapted {
                "set adapt_schema = true"
            } else {
                "rewrite it"
            };
            format!("{platform} will refuse the schema of {families} under `{condition}`; {remedy}")
        }

        Warning::UnreadableRun(error) => error.to_string(),
        Warning::NewerRun {
            name,
            chosen,
            newer,
        } => format!(
            "`{name}` is {}, the newest under {FOLDER}/, though {} is newer",
            chosen.display(),
            newer.display()
        ),
        Warning::UnfinishedRun { pending } => format!(
            "the run is unfinished, with {} pending",
            count(pending, "trial")
        ),

        Warning::ConcurrencyLowered { wanted, allowed } => format!(
            "the limit on open files allows a concurrency of {allowed}, not {wanted}; raise it \
             with `ulimit -n`"
        ),
        Warning::AddressChanged {
            model,
            earlier,
            now,
        } => format!("`{model}` was called at {earlier}, and will now be called at {now}"),
        Warning::ReusedFromOtherAddress(moved) => {
            format!("{moved}; its replies are reused as the same model's")
        }
        Warning::NothingReused => String::from(
            "no finished trial of --reuse sends the same as one of these, so every call is made; \
             `repeval compare` lists what differs",
        ),
        Warning::SuiteChanged(files) => format!(
            "the suite on disk has changed ({}); the run goes on with its frozen copy",
            files.join(", ")
        ),

        Warning::ScorerChanged {
            frozen_version,
            this_version,
            new_scoring,
        } => format!(
            "the run was scored by scorer {frozen_version}, and this is scorer {this_version}. \
             Its scores stand; the new scoring `{new_scoring}` judges every trial alike"
        ),
        Warning::ScoringNameTaken(name) => {
            format!("the run already has a scoring named `{name}`, and a scoring is never replaced")
        }
        Warning::JudgeIsJudged(model) => format!(
            "the judge is the same model as `{model}`, and models tend to favour their own answers"
        ),
        Warning::JudgeNotValidated => String::from(
            "this judge has no calibration that meets the bar, so its findings will not count; \
             see `repeval judge calibrate`",
        ),
        Warning::UnansweredQuestions(questions) => format!(
            "{} got no reply (`export --table calls` says why); the same command asks again",
            count(questions, "question")
        ),

        Warning::MissingShards(missing) => missing.to_string(),
        Warning::PostHocWorkNotMerged(shard) => format!(
            "the post hoc scorings, reviews and judge's calls of {} are not merged; they stay \
             there",
            shard.display()
        ),
        Warning::ShardCopied { copy, original } => format!(
            "{} is a copy of {}, and counts once",
            copy.display(),
            original.display()
        ),

        Warning::DoubtfulLine { file, line, doubt } => {
            format!("{file}:{line}: {}", describe_doubt(doubt))
        }
        Warning::JudgeNotHeard => {
            String::from("the verifier's judge is not heard, since `check` makes no call")
        }
        Warning::NothingForFamily { family, known } => format!(
            "the verifier has nothing for the family `{family}` in particular: {}",
            choose_from(&family, known.iter().map(String::as_str))
        ),
        Warning::FamilyNotChosen => String::from(
            "parts of the verifier are for particular families; pass --family to apply them",
        ),
        Warning::SourceNotChecked(pattern) => {
            format!("where {pattern} comes from is not checked: the lines do not hold its source")
        }
    }
}

fn describe_doubt(doubt: Doubt) -> &'static str {
    match doubt {
        Doubt::OwnExport => {
            "this looks like repeval's own export, whose replies as written are under --field text"
        }
        Doubt::RecordJudgedWhole => {
            "this may be a record, but is judged whole; if so, pass --field output"
        }
        Doubt::BareCarriageReturn => {
            "a carriage return alone does not end a line; save the file with LF or CRLF"
        }
        Doubt::SeveralLines => {
            "each line is judged as one output; give a reply of several lines as a JSON record, \
             with --field"
        }
    }
}
