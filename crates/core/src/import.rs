//! What a run knows of replies that were made elsewhere: where they came from, and what their
//! records lack.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use crate::{
    Cell, Cluster, Condition, Experiment, Family, FrozenFile, Limits, Model, OutputMode, Provider,
    ReplyForm, Verdict, Verifier,
};

/// Marks a run as imported. Its models and conditions then have names, and no known setting.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Import {
    pub files: Vec<ImportedFile>,
    /// The file that `--tasks` named.
    pub tasks_file: Option<FrozenFile>,
    /// The names of the scores that came with the records.
    pub scores: BTreeSet<String>,
    /// How many replies came with no verdict, label or schema.
    pub unchecked: u64,
    /// How many trials lack each fact.
    pub lacks: BTreeMap<Fact, u64>,
    pub missing: Vec<MissingTasks>,
    pub untidy: BTreeMap<Untidiness, Cases>,
}

impl Import {
    /// Whether the score of this name is the records'. One of the verifier's own replaces theirs.
    pub fn gives(&self, score: &str, verifier: &Verifier) -> bool {
        let is_recorded = score == Imported::VERDICT_SCORE || self.scores.contains(score);
        is_recorded && verifier.scores.iter().all(|own| own.name != score)
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ImportedFile {
    pub name: String,
    pub sha256: String,
    /// Those that could be read.
    pub records: u64,
    /// The program that wrote it, where it is a log.
    pub harness: Option<String>,
    /// That program's scorer or filter behind the verdicts.
    pub scorer: Option<String>,
    pub remarks: Vec<String>,
}

word! {
    /// What a record may leave unsaid.
    pub enum Fact { Output, Prompt, FinishReason, InputTokens, OutputTokens, Cost, Latency }
}

/// The tasks that other cells have, and this one has no record of.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct MissingTasks {
    pub model: String,
    pub condition: String,
    pub tasks: Cases,
}

word! {
    /// What is amiss in the data, and does not stop an import.
    pub enum Untidiness {
        /// A record was skipped, as the user asked.
        BrokenRecord,
        /// A record was left out, since its schema cannot be compiled.
        BrokenSchema,
        LabelOutsideSchema,
        LabelAgainstSchema,
        UndeclaredDecision,
        InputsDiffer,
        SchemasDiffer,
        TaskWithoutRecord,
        RecordWithoutTask,
        UnevenRepeats,
    }
}

/// How often something was met, and its first few cases in words.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Cases {
    pub count: u64,
    pub first: Vec<String>,
}

impl Cases {
    const NAMED: usize = 5;

    pub fn add(&mut self, name: impl FnOnce() -> String) {
        self.count += 1;
        if self.first.len() < Self::NAMED {
            self.first.push(name());
        }
    }

    pub fn absorb(&mut self, other: Self) {
        self.count += other.count;
        self.first.extend(other.first);
        self.first.truncate(Self::NAMED);
    }
}

/// What came with one imported trial, beside its reply.
#[derive(Clone, Debug, PartialEq)]
pub struct Imported {
    /// Indexes [`Import::files`].
    pub file: usize,
    /// Its line or row there, or its place in a log.
    pub number: u64,
    pub answer: AnswerKind,
    /// If not, its contract only says what kind of value the label is.
    pub has_schema: bool,
    /// It is unscored where the record should have one, and has none.
    pub verdict: Verdict,
    pub scores: BTreeMap<String, f64>,
}

word! {
    /// How an imported reply is read.
    pub enum AnswerKind {
        Json,
        Text,
        Calls,
        /// The record has a verdict, but not the reply.
        Absent,
    }
}

impl Imported {
    /// The score under which a recorded verdict is kept, where repeval has judged the trial too.
    pub const VERDICT_SCORE: &str = "recorded_success";

    /// The mode by which its reply is judged. How the output was asked for is not known.
    pub fn mode(&self) -> OutputMode {
        self.answer.mode()
    }

    pub fn form(&self) -> ReplyForm<'static> {
        ReplyForm {
            text_at: (self.answer == AnswerKind::Text).then_some(""),
            ..ReplyForm::default()
        }
    }
}

impl Experiment {
    /// For an import. `cells` are pairs of a model's name and a condition's. Every setting is a
    /// placeholder, which [`Experiment::import`] tells readers to pass over.
    pub fn of_names<'a>(
        name: String,
        cells: impl Iterator<Item = (&'a str, &'a str)>,
        families: impl Iterator<Item = String>,
    ) -> Self {
        let mut models = indexmap::IndexSet::new();
        let mut conditions = indexmap::IndexSet::new();
        let cells = cells.map(|(model, condition)| Cell {
            model: models.insert_full(model).0,
            condition: conditions.insert_full(condition).0,
            output: OutputMode::PromptOnly,
            chosen_because: None,
        });
        let cells = cells.collect();
        let model = |name| Model::new(name, Provider::OpenaiCompatible, name);
        let family = |name| Family {
            name,
            ..Family::default()
        };
        let condition = |name: &str| Condition {
            name: name.to_owned(),
            ..Condition::default()
        };
        Self {
            name,
            repeats: 1,
            seed: 0,
            cluster: Cluster::Task,
            max_turns: 1,
            preflight: false,
            task_limit: None,
            limits: Limits::default(),
            models: models.into_iter().map(model).collect(),
            conditions: conditions.into_iter().map(condition).collect(),
            cells,
            exclusions: Vec::new(),
            families: families.map(family).collect(),
            tools: Vec::new(),
            skipped_tasks: Vec::new(),
            subset: None,
            import: None,
        }
    }

    /// How a cell asked for its output. `None` in an imported run.
    pub fn known_mode(&self, cell: usize) -> Option<OutputMode> {
        self.import.is_none().then(|| self.cells[cell].output)
    }
}

impl AnswerKind {
    /// The mode by which such an answer is judged.
    pub fn mode(self) -> OutputMode {
        match self {
            Self::Calls => OutputMode::ToolCalls,
            Self::Json | Self::Text | Self::Absent => OutputMode::PromptOnly,
        }
    }
}
