//! Words each note.

use std::path::Path;

use repeval::event::Note;
use repeval::shell;
use repeval_core::text::{count, excerpt};
use repeval_core::{Blank, ColumnMapping};

const MOST_LISTED_CHARACTERS: usize = 200;

pub(crate) fn note(note: Note) -> String {
    match note {
        Note::Surveyed(survey) => super::survey::survey(&survey),
        Note::TasksStayIn { tasks, note } => {
            let mut text = format!("Each run reads {}; mend tasks there.", tasks.display());
            if let Some(name) = note.as_deref().and_then(Path::file_name) {
                text += &format!(
                    " The note {} lets the suite read it, so keep the two \
                    together.",
                    name.display()
                );
            }
            text
        }
        Note::TaskColumns(sheet) => {
            let reading = |each: &ColumnMapping| match each.is_ignored() {
                true => format!("`{}` is not read", each.column),
                false => format!("`{}` is {}", each.column, each.key),
            };
            let readings: Vec<_> = sheet.columns.iter().map(reading).collect();
            let mut text = format!("In the tasks, {}.", readings.join(", "));
            if sheet.blank == Blank::default() {
                text += " A blank label is not judged; if it means null, pass --blank null.";
            }
            text
        }
        Note::TasksCopiedTo(path) => format!(
            "Runs read the suite's own copy of the tasks, {}; mend them there.",
            path.display()
        ),

        Note::FailedTasks {
            run,
            failed,
            tried,
            cells,
        } => format!(
            "In {}, {failed} of {} did not succeed under {}",
            run.display(),
            count(tried, "task"),
            excerpt(&cells.join(" or "), MOST_LISTED_CHARACTERS)
        ),
        Note::LoadingModel(model) => format!("Loading {model}"),
        Note::Running { run, trials } => {
            format!("Running {} into {}", count(trials, "trial"), run.display())
        }
        Note::Reusing { trials } => format!("Reusing {}, at no cost", count(trials, "trial")),
        Note::ReusingJudge { replies } => {
            format!(
                "Reusing {} of judges, with their calibrations",
                count(replies, "answer")
            )
        }
        Note::Resuming(run) => format!("Resuming {}", run.display()),
        Note::AlreadyFinished { errors: 0 } => "The run is finished.".to_owned(),
        Note::AlreadyFinished { errors } => format!(
            "The run is finished. To try its {} again, pass --retry-errors.",
            count(errors, "error")
        ),
        Note::AskingJudge { model, questions } => {
            let outputs = count(questions, "distinct output");
            format!("Asking {model} about {outputs}")
        }
        Note::Probed {
            model,
            subject,
            tested,
        } => format!("{model}: {subject}: {}", tested.summary()),

        Note::LaterScoring(name) => format!(
            "This uses the frozen scoring. For the latest, pass --scoring {}",
            shell::quote(&name)
        ),
        Note::LaterScoringOfSide { run, used, latest } => format!(
            "This reads {} under the scoring `{used}`. For the latest, narrow that side with \
             scoring={latest}",
            run.display()
        ),
        Note::ReportsFrozenScoring { latest } => format!(
            "The figures and gates here use the frozen scoring. For the latest, pass --scoring {} \
             to `repeval report`",
            shell::quote(&latest)
        ),
        Note::LatestAgain(name) => format!("`{name}` is the latest scoring again."),
        Note::Imported { run, trials } => {
            format!(
                "Imported {} into {}.",
                count(trials, "trial"),
                run.display()
            )
        }
        Note::Merged { run, shards } => {
            format!("Merged {} into {}", count(shards, "shard"), run.display())
        }
        Note::FailedTrials(0) => "No trial failed.".to_owned(),
        Note::FailedTrials(trials) => {
            format!(
                "{} failed; give the id of one to see it.",
                count(trials, "trial")
            )
        }
        Note::SeveralTrials { name, trials } => {
            format!("`{name}` fits {trials} trials; give the id of one.")
        }
        Note::SheetRead {
            reviewer,
            verdicts,
            left_open,
        } => format!(
            "Read {} of {reviewer}; {left_open} left open.",
            count(verdicts, "verdict")
        ),
    }
}
