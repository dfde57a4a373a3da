//! What is probably not as the user meant it, though the command can go on.

use std::path::PathBuf;

use repeval_core::{Platform, Shard};
use repeval_suite::Problem;

use crate::ops::{Doubt, MissingShards, MovedModel};

pub enum Warning {
    // Suites.
    InFile(Problem),
    /// A model's probe is missing or stale, or speaks against a condition's output mode.
    Ladder(String),
    /// Fields of the schema that no task has a label for. There is at least one.
    UnlabelledFields(Vec<String>),
    SchemaRefused {
        platform: Platform,
        families: Vec<String>,
        condition: String,
        /// Whether `adapt_schema` would mend it.
        can_be_adapted: bool,
    },

    // Finding and reading runs.
    UnreadableRun(repeval_storage::Error),
    /// Which run, and why.
    LeftOutOfHistory(String),
    /// `name` led to `chosen`, though the working directory has a newer run.
    NewerRun {
        name: String,
        chosen: PathBuf,
        newer: PathBuf,
    },
    /// The run was never closed, and its `-wal` is not beside it.
    LogLost {
        run: PathBuf,
        whole_until: String,
        pending: u64,
    },
    UnfinishedRun {
        pending: u64,
    },

    // Subsets.
    /// What to know of a run that covers a part of its suite, in words.
    Subset(String),
    /// `--failed-in` found these, each as `FAMILY/ID`, which the suite lacks.
    FailedTasksGone(Vec<String>),
    PendingCountAsFailed {
        pending: u64,
    },
    FailuresOfShard(Shard),

    // Making calls.
    /// The limit on open files does not allow the concurrency that was wanted.
    ConcurrencyLowered {
        wanted: u32,
        allowed: u32,
    },
    AddressChanged {
        model: String,
        earlier: String,
        now: String,
    },
    /// A run under `--reuse` called a model at another address of the same host.
    ReusedFromOtherAddress(MovedModel),
    NothingReused,
    /// The name of a target.
    NoVersionToReuse(String),
    /// This run under `--reuse` gave no trial, though another did.
    NothingReusedFrom(PathBuf),
    SourceWaitsForBatch(PathBuf),
    SourceImported(PathBuf),
    /// Shards reused this run, and their merge could not find it.
    SourceMissing(PathBuf),
    BatchesGivenUp {
        calls: usize,
    },
    /// Limits were given for a run that has no call left to make.
    LimitsNotStored,
    /// These files differ from the run's frozen copies.
    SuiteChanged(Vec<String>),

    // Scorings and judges.
    /// A resumed run has gained a scoring, so that one version judges all its trials.
    ScorerChanged {
        frozen_version: u32,
        this_version: u32,
        new_scoring: String,
    },
    /// The name that was wanted is taken, or has a comma.
    ScoringRenamed {
        wanted: String,
        given: String,
    },
    /// No scoring was added, since `twin` is the same.
    ScoringNameUnused {
        wanted: String,
        twin: String,
    },
    OlderScoring {
        used: String,
        latest: String,
    },
    /// A scoring was named for a sheet that is drawn neither by cause nor as a sample.
    ScoringWithoutCause,
    LabelsNameNoTask(PathBuf),
    /// An earlier file gave these tasks other labels.
    LabelsReplaced {
        file: PathBuf,
        tasks: Vec<String>,
    },
    /// The places of a sheet's rows.
    NotesWithoutVerdict(Vec<String>),
    /// The places of labelled outputs whose input is not their task's.
    InputBesideTask(Vec<String>),
    /// A rescore's verifier has a judge that was never put to the run.
    JudgeNotAsked,
    /// The run's model of this name is also the judge.
    JudgeIsJudged(String),
    JudgeNotValidated,
    UnansweredQuestions(usize),

    // Merging.
    MissingShards(MissingShards),
    PostHocWorkNotMerged(PathBuf),
    ShardCopied {
        copy: PathBuf,
        original: PathBuf,
    },

    // Checking outputs that were made elsewhere.
    DoubtfulLine {
        file: String,
        line: u64,
        doubt: Doubt,
    },
    JudgeNotHeard,
    /// The verifier has parts for the `known` families, and none for this one.
    NothingForFamily {
        family: String,
        known: Vec<String>,
    },
    FamilyNotChosen,
    /// The source of the fields that this pattern matches cannot be checked.
    SourceNotChecked(String),
}
