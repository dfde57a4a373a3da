//! Reads every record into the spool, and learns the models, conditions, families and scores.

use std::collections::{BTreeMap, HashMap};
use std::ops::ControlFlow;
use std::path::{Path, PathBuf};

use indexmap::IndexSet;
use repeval_core::{
    Experiment, FrozenFile, Import, Imported, ScoreNameError, SheetSettings, check_score_name,
};
use repeval_scorer::Contract;
use repeval_suite::{BadRecord, ImportReader, ImportRecord};

use super::findings::{Findings, Origin};
use super::reply::{Outcome, RecordedReply};
use super::spool::{Heading, Spool, SpoolWriter};
use super::{ImportError, ImportOptions};

/// The name of the family, and of the condition, where the records name none.
pub(super) const USUAL_NAME: &str = "imported";

/// More of these are a sign of a wrong mapping, and no report could show them.
const MAX_CELLS: usize = 1000;
const MAX_FAMILIES: usize = 10_000;
const MAX_SCORES: usize = 100;
/// Leaves room for the prefix of a name that is taken.
const MAX_SCORE_NAME_CHARS: usize = 54;

/// All records, ready to be taken back.
pub(super) struct Intake {
    pub(super) spool: Spool,
    pub(super) findings: Findings,
    pub(super) seen: Seen,
}

/// What the records have in common.
#[derive(Default)]
pub(super) struct Seen {
    pub(super) import: Import,
    /// How the columns of `--tasks` were read. A rescore reads that sheet in the same way.
    pub(super) sheet: SheetSettings,
    /// Each cell's model and condition.
    cells: IndexSet<(String, String)>,
    families: IndexSet<String>,
    /// The indexes of the files in which some record has a verdict.
    pub(super) files_with_verdicts: IndexSet<usize>,
    replies: u64,
    replies_in_json: u64,
    /// Each score's name in the records, and the one that it has in the run.
    score_names: HashMap<String, String>,
}

struct Taker<'a> {
    options: &'a ImportOptions,
    spool: SpoolWriter,
    findings: Findings,
    seen: Seen,
    /// Why the reading was broken off.
    failure: Option<ImportError>,
}

impl Intake {
    pub(super) fn read(
        options: &ImportOptions,
        contract: Option<&Contract>,
        run: &Path,
    ) -> Result<Self, ImportError> {
        let mut reader = ImportReader::new(&options.mappings, options.scorer.as_deref(), contract);
        let mut taker = Taker {
            options,
            spool: SpoolWriter::beside(run)?,
            findings: Findings::new(options),
            seen: Seen::default(),
            failure: None,
        };

        if let Some(path) = &options.tasks {
            let (file, sheet) = reader.read_tasks(path, options.blank, &mut |record| {
                taker.take(None, "", record)
            })?;
            taker.failure.take().map_or(Ok(()), Err)?;
            taker.seen.sheet = sheet;
            taker.seen.import.tasks_file = Some(FrozenFile {
                path: file.name,
                sha256: file.sha256,
            });
        }
        for (index, path) in options.files.iter().enumerate() {
            let model = model_of_file(path, &options.files);
            let mut is_empty = true;
            let file = reader.read(path, &mut |record| {
                is_empty = false;
                taker.take(Some(index), &model, record)
            })?;
            taker.failure.take().map_or(Ok(()), Err)?;
            if is_empty {
                return Err(ImportError::NoRecords(path.clone()));
            }
            taker.seen.import.files.push(file);
        }
        reader.finish()?;

        Ok(Self {
            spool: taker.spool.finish()?,
            findings: taker.findings,
            seen: taker.seen,
        })
    }

    /// The experiment's cells, and every family that it may turn out to have.
    pub(super) fn outline(&self, name: String) -> Experiment {
        let cells = self.seen.cells.iter();
        let cells = cells.map(|(model, condition)| (model.as_str(), condition.as_str()));
        Experiment::of_names(name, cells, self.seen.families.iter().cloned())
    }
}

impl Seen {
    /// True where there is none, so that no report speaks of answers in text.
    pub(super) fn are_most_replies_json(&self) -> bool {
        self.replies_in_json * 2 >= self.replies
    }
}

/// The file's name without its ending, and with its folders where another has the same.
fn model_of_file(path: &Path, all: &[PathBuf]) -> String {
    let stem = path.file_stem().unwrap_or_default();
    let namesakes = all.iter().filter(|other| other.file_stem() == Some(stem));
    let namesakes: Vec<_> = namesakes.collect();
    if namesakes.len() == 1 {
        return stem.to_string_lossy().into_owned();
    }
    let is_shared = |folder: &&Path| namesakes.iter().all(|other| other.starts_with(folder));
    let shared = path.ancestors().find(is_shared).unwrap_or(Path::new(""));
    let own_part = path.strip_prefix(shared).unwrap_or(path);
    own_part.to_string_lossy().into_owned()
}

impl Taker<'_> {
    /// `file` is as in an [`Origin`], and `model` is for a record that names none.
    fn take(
        &mut self,
        file: Option<usize>,
        model: &str,
        record: Result<ImportRecord, BadRecord>,
    ) -> ControlFlow<()> {
        let taken = match record {
            Ok(record) => self.add(file, model, record),
            Err(BadRecord { number, reason }) => {
                self.findings.broken(Origin { file, number }, reason)
            }
        };
        self.failure = taken.err();
        match self.failure {
            Some(_) => ControlFlow::Break(()),
            None => ControlFlow::Continue(()),
        }
    }

    fn add(
        &mut self,
        file: Option<usize>,
        model: &str,
        mut record: ImportRecord,
    ) -> Result<(), ImportError> {
        let number = record.number;
        let origin = Origin { file, number };
        let mut cell = None;
        let mut reply = None;
        if let Some(file) = file {
            match RecordedReply::take_from(&mut record) {
                Ok(taken) => self.seen.add_reply(file, reply.insert(taken))?,
                Err(error) => return self.findings.broken(origin, error.to_string()),
            }
            let model = self
                .options
                .model
                .as_deref()
                .or(record.model.as_deref())
                .unwrap_or(model);
            let condition = self.options.condition.clone().or(record.condition);
            cell = Some(self.seen.add_cell(model, condition)?);
        }

        let family = self.options.family.clone().or(record.family);
        self.seen
            .add_family(family.as_deref().unwrap_or(USUAL_NAME))?;
        let heading = Heading {
            origin,
            id: record.id.unwrap_or_else(|| number.to_string()),
            family,
            cell,
            repeat: record.repeat,
            messages: record.messages,
            task: record.task,
        };
        Ok(self.spool.add(&heading, reply.as_ref())?)
    }
}

impl Seen {
    fn add_cell(&mut self, model: &str, condition: Option<String>) -> Result<usize, ImportError> {
        let condition = condition.unwrap_or_else(|| USUAL_NAME.to_owned());
        let (cell, _) = self.cells.insert_full((model.to_owned(), condition));
        check_count(
            self.cells.len(),
            MAX_CELLS,
            "pairs of `model` and `condition`",
        )?;
        Ok(cell)
    }

    fn add_family(&mut self, name: &str) -> Result<(), ImportError> {
        if !self.families.contains(name) {
            self.families.insert(name.to_owned());
        }
        check_count(self.families.len(), MAX_FAMILIES, "names under `family`")
    }

    /// Gives the reply's scores the names that they have in the run.
    fn add_reply(&mut self, file: usize, recorded: &mut RecordedReply) -> Result<(), ImportError> {
        if recorded.success.is_some() {
            self.files_with_verdicts.insert(file);
        }
        if let Outcome::Reply(reply) = &recorded.outcome {
            let text = reply.text.trim_start();
            let is_json = text.starts_with(['{', '[']) || text.starts_with("```json");
            self.replies += 1;
            self.replies_in_json += u64::from(is_json);
        }

        let mut renamed = BTreeMap::new();
        for (given, number) in std::mem::take(&mut recorded.scores) {
            let names = &mut self.import.scores;
            let name = self.score_names.entry(given).or_insert_with_key(|given| {
                let wanted = score_name(given);
                let mut free = repeval_core::text::numbered(&wanted, '_')
                    .filter(|name| name != Imported::VERDICT_SCORE && !names.contains(name));
                free.next().unwrap_or_default()
            });
            names.insert(name.clone());
            renamed.insert(name.clone(), number);
        }
        recorded.scores = renamed;
        check_count(self.score_names.len(), MAX_SCORES, "names under `scores`")
    }
}

/// A name that a gate can use, and that none of our own metrics has.
fn score_name(given: &str) -> String {
    let is_allowed = |character: char| character.is_alphanumeric() || character == '-';
    let name: String = given
        .chars()
        .take(MAX_SCORE_NAME_CHARS)
        .map(|character| {
            if is_allowed(character) {
                character
            } else {
                '_'
            }
        })
        .collect();
    match check_score_name(&name) {
        Ok(()) => name,
        Err(ScoreNameError::Taken(_) | ScoreNameError::Unfit(_)) => format!("recorded_{name}"),
    }
}

fn check_count(count: usize, most: usize, what: &'static str) -> Result<(), ImportError> {
    if count > most {
        return Err(ImportError::TooMany { most, what });
    }
    Ok(())
}
