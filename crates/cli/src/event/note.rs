//! Steps of a command that the user should hear of, though nothing is wrong.

use std::path::PathBuf;

use repeval_runner::probe::Tested;
use repeval_suite::Survey;

pub enum Note {
    /// What each column of an import's tasks was taken for.
    TaskColumns(Box<repeval_core::SheetSettings>),
    /// `show` was given no trial, and lists these.
    FailedTrials(usize),
    // Making a suite.
    Surveyed(Box<Survey>),
    /// `note` lets the suite read them there, if that is outside its folder.
    TasksStayIn {
        tasks: PathBuf,
        note: Option<PathBuf>,
    },
    TasksCopiedTo(PathBuf),

    // Making calls.
    /// What `--failed-in` found: so many of the tasks that these cells tried did not succeed.
    FailedTasks {
        run: PathBuf,
        failed: usize,
        tried: usize,
        cells: Vec<String>,
    },
    LoadingModel(String),
    Running {
        run: PathBuf,
        trials: u64,
    },
    Reusing {
        trials: u64,
    },
    ReusingJudge {
        replies: u64,
    },
    Resuming(PathBuf),
    AlreadyFinished {
        errors: u64,
    },
    AskingJudge {
        model: String,
        questions: u64,
    },
    /// `subject` is an output mode or a schema feature.
    Probed {
        model: String,
        subject: String,
        tested: Tested,
    },

    // Working with stored runs.
    /// The frozen scoring is in use, and this is the name of the latest.
    LaterScoring(String),
    /// One side of a comparison does not use its run's latest scoring.
    LaterScoringOfSide {
        run: PathBuf,
        used: String,
        latest: String,
    },
    /// The figures and gates of a resume are those of the frozen scoring.
    ReportsFrozenScoring {
        latest: String,
    },
    /// This earlier scoring was asked for once more.
    LatestAgain(String),
    Imported {
        run: PathBuf,
        trials: u64,
    },
    Merged {
        run: PathBuf,
        shards: usize,
    },
    SeveralTrials {
        name: String,
        trials: usize,
    },
    SheetRead {
        reviewer: String,
        verdicts: usize,
        left_open: usize,
    },
}
