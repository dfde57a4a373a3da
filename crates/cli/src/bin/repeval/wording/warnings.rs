//! Words each warning, with its remedy where there is one.

use std::path::Path;

use repeval::event::Warning;
use repeval::ops::Doubt;
use repeval::runs::{FOLDER, LATEST};
use repeval::shell;
use repeval_core::text::{choose_from, count, excerpt};

const MOST_LISTED_CHARACTERS: usize = 400;

pub(crate) fn warning(warning: Warning) -> String {
    match warning {
        Warning::InFile(problem) => problem.to_string(),
        Warning::Ladder(warning) => warning,
        Warning::UnlabelledFields(fields) => format!(
            "no task has a label for {}, so any value passes there; if a column holds one, name \
             it in suite.toml, as in columns.expect.{} = \"COLUMN\"",
            list_some(&fields),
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
        Warning::LeftOutOfHistory(reason) => format!("the history leaves out {reason}"),
        Warning::NewerRun {
            name,
            chosen,
            newer,
        } => format!(
            "`{name}` is {}, the newest under {FOLDER}/, though {} is newer",
            chosen.display(),
            newer.display()
        ),
        Warning::LogLost {
            run,
            whole_until,
            pending,
        } => log_lost(&run, &whole_until, pending),
        Warning::UnfinishedRun { pending } => format!(
            "the run is unfinished, with {} pending",
            count(pending, "trial")
        ),

        Warning::Subset(note) => note,
        Warning::FailedTasksGone(names) => format!(
            "the suite no longer has {} that did not succeed: {}",
            count(names.len(), "task"),
            list_some(&names)
        ),
        Warning::PendingCountAsFailed { pending } => format!(
            "that run is unfinished, and the tasks of its {} count as not succeeded",
            count(pending, "pending trial")
        ),
        Warning::FailuresOfShard(shard) => format!(
            "that run is only shard {shard}, so what failed in the others is not taken; \
             `repeval merge` joins them"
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
        Warning::NoVersionToReuse(target) => format!(
            "--reuse takes nothing for `{target}`, since it may have changed; give it a `version`"
        ),
        Warning::NothingReused => String::from(
            "nothing can be reused, since the earlier run sent other requests, so every call is \
             made; \
             `repeval compare` lists what differs",
        ),
        Warning::NothingReusedFrom(source) => format!(
            "no trial is taken from {}: none of its replies is still needed here",
            source.display()
        ),
        Warning::SourceImported(run) => format!(
            "{} was imported, and --reuse never takes an imported reply for a live one",
            run.display()
        ),
        Warning::SourceWaitsForBatch(source) => format!(
            "{} is waiting for a batch, whose calls are paid for again here; `repeval resume` it \
             first to reuse them",
            source.display()
        ),
        Warning::SourceMissing(source) => format!(
            "the shards reused {}, which could not be found. `resume` will therefore pay again \
             for trials that it holds. To avoid that, start a new run with --reuse of both that \
             run and the merged one",
            source.display()
        ),
        Warning::BatchesGivenUp { calls } => format!(
            "--no-batch gives up {} in open batches, which may be charged as well as made again",
            count(calls, "call")
        ),
        Warning::LimitsNotStored => String::from(
            "no call is left to make, so these limits have no effect, and are not stored",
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
            "the run was scored by version {frozen_version} of the scorer, and this is version \
             {this_version}. Those scores are kept, and the new scoring `{new_scoring}` judges \
             all trials by this version"
        ),
        Warning::ScoringRenamed { wanted, given } if wanted.contains(',') => {
            format!("a scoring's name cannot have a comma, so `{wanted}` became `{given}`")
        }
        Warning::ScoringRenamed { wanted, given } => format!(
            "the run already has a scoring named `{wanted}`, and a scoring is never replaced, so \
             this one is `{given}`; in a script, name the newest with --scoring {LATEST}"
        ),
        Warning::ScoringNameUnused { wanted, twin } => format!(
            "this scoring does not get the name `{wanted}`, since the run has it already as \
             `{twin}`; pass that name to --scoring"
        ),
        Warning::OlderScoring { used, latest } => format!(
            "this uses the scoring `{used}`, but `{latest}` came later; for the latest, pass \
             --scoring {}",
            shell::quote(&latest)
        ),
        Warning::ScoringWithoutCause => {
            String::from("--scoring has no effect without --cause or --sample")
        }
        Warning::LabelsNameNoTask(file) => format!(
            "{} names no task that this run has in that family, so it changes no label",
            file.display()
        ),
        Warning::LabelsReplaced { file, tasks } => format!(
            "{} replaces the labels that an earlier --labels gave to {}",
            file.display(),
            list_some(&tasks)
        ),
        Warning::NotesWithoutVerdict(places) => format!(
            "a note without a verdict is not stored; write pass or fail at {}",
            list_some(&places)
        ),
        Warning::InputBesideTask(places) => format!(
            "the judge sees the input of the `task`, and not the other `input` beside it; keep \
             only one of them at {}",
            list_some(&places)
        ),
        Warning::JudgeNotAsked => String::from(
            "the verifier's judge is not asked, since `rescore` makes no call; `repeval judge` \
             asks it",
        ),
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
            "the post hoc scorings and reviews of {} are not merged; they stay there",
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
            String::from("the verifier's judge is not asked, since `check` makes no call")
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

fn log_lost(run: &Path, whole_until: &str, pending: u64) -> String {
    let run = run.display();
    let most = match pending {
        0 => String::new(),
        _ => format!(", and at most those of {}", count(pending, "pending trial")),
    };
    format!(
        "{run} was never closed, and {run}-wal is missing, so it lacks any reply that came after \
         {whole_until}. To go on, you pay for those again. That is usually one second of \
         calls{most}. To keep them, copy {run}-wal beside the run first; if the run has been \
         written to since, copy both files again"
    )
}

fn list_some(items: &[String]) -> String {
    excerpt(&items.join(", "), MOST_LISTED_CHARACTERS).into_owned()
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
