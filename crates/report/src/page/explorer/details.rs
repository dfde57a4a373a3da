//! What the page shows when a trial is opened, for as many trials as there is room for.

use indexmap::{IndexMap, IndexSet};
use repeval_core::text::excerpt;
use repeval_core::{Attachment, Finding, MediaType, json};
use repeval_storage::{RunFile, Scoring, StoredTrial, TrialReader, TrialRecord};
use serde::Serialize;
use serde_json::{Value, json};

use super::listing::Listed;
use crate::Error;
use crate::figures::FindingKind;
use crate::page::side_by_side::{Fields, Judged};
use crate::show::{TurnKind, conversation, input_of, parsed_output};

// These keep the page quick to open.
const MAX_TRIALS: usize = 3000;
const MAX_TEXT_BYTES: usize = 24 << 20;
const MAX_IMAGE_BYTES: u64 = 24 << 20;
const MAX_CHARS_OF_ONE_TEXT: usize = 20_000;
const MAX_FINDINGS: usize = 100;

#[derive(Default, Serialize)]
pub(super) struct Details {
    /// By the trial's index in the listing.
    #[serde(rename = "details")]
    trials: IndexMap<usize, Detail>,
    /// Many trials share a text, so each is stored once, and named by its index.
    texts: IndexSet<String>,
    /// By its hash, an attachment's name and, for an image that there is room for, its data URL.
    files: IndexMap<String, Value>,
    #[serde(skip)]
    text_bytes: usize,
    #[serde(skip)]
    image_bytes: u64,
}

/// Each `usize` is an index of [`Details::texts`].
#[derive(Serialize)]
struct Detail {
    input: usize,
    /// The JSON of its [`Fields`].
    fields: usize,
    /// The expected one, and the stated one.
    decisions: [Option<String>; 2],
    findings: Vec<Value>,
    /// The kind, the speaker and the text of each.
    turns: Vec<(TurnKind, usize, usize)>,
    files: Vec<String>,
    response: Option<usize>,
}

impl Details {
    /// Takes `trials`, each with its index, until the page is full.
    pub(super) fn read<'a>(
        run: &RunFile,
        scoring: &Scoring,
        trials: impl Iterator<Item = (usize, &'a Listed)>,
    ) -> Result<Self, Error> {
        let mut details = Self::default();
        let mut reader = TrialReader::new(vec![scoring.id]);
        for (index, trial) in trials.take(MAX_TRIALS) {
            if details.text_bytes >= MAX_TEXT_BYTES {
                break;
            }
            let outcome = run.outcome(scoring.id, trial.position)?;
            let record = run.trial_record(&mut reader, scoring.id, outcome)?;
            let detail = details.detail_of(run, scoring, &record)?;
            details.trials.insert(index, detail);
        }
        Ok(details)
    }

    pub(super) fn trial_count(&self) -> usize {
        self.trials.len()
    }

    fn detail_of(
        &mut self,
        run: &RunFile,
        scoring: &Scoring,
        record: &TrialRecord,
    ) -> Result<Detail, Error> {
        let TrialRecord { trial, score, .. } = record;
        let labels = &trial.task.labels;
        let mut calls = run.calls_of(trial.position)?;

        let mut turns = Vec::new();
        for turn in conversation(trial, run.experiment.model_of(trial.cell), &calls) {
            let speaker = self.add_text(&turn.speaker);
            turns.push((turn.kind, speaker, self.add_text(&turn.text)));
        }
        let output = parsed_output(score);
        let judged = Judged {
            output: output.as_ref(),
            findings: &score.findings,
        };
        let checks = scoring.verifier.fields_of(&trial.task.family);
        let fields = Fields::of(labels.expect.as_ref(), &[judged], checks);
        let response = calls.pop().and_then(|call| call.response);
        let findings = score.findings.iter().take(MAX_FINDINGS);

        Ok(Detail {
            input: self.add_text(&input_of(trial)),
            fields: self.add_whole(json::to_text(&fields)),
            decisions: [labels.decision.clone(), score.stated_decision.clone()],
            findings: findings.map(describe).collect(),
            turns,
            files: self.add_files(run, trial)?,
            response: response.map(|body| self.add_text(&body)),
        })
    }

    fn add_text(&mut self, text: &str) -> usize {
        let mut shown = excerpt(text, MAX_CHARS_OF_ONE_TEXT).into_owned();
        if shown != text {
            shown += &format!(
                "\n[cut at {MAX_CHARS_OF_ONE_TEXT} characters; `repeval show` has it whole]"
            );
        }
        self.add_whole(shown)
    }

    fn add_whole(&mut self, text: String) -> usize {
        let bytes = text.len();
        let (index, is_new) = self.texts.insert_full(text);
        if is_new {
            self.text_bytes += bytes;
        }
        index
    }

    /// Returns their hashes.
    fn add_files(&mut self, run: &RunFile, trial: &StoredTrial) -> Result<Vec<String>, Error> {
        let mut hashes = Vec::new();
        for file in &trial.task.extras.attachments {
            self.add_file(run, file)?;
            hashes.push(file.sha256.clone());
        }
        Ok(hashes)
    }

    fn add_file(&mut self, run: &RunFile, file: &Attachment) -> Result<(), Error> {
        if self.files.contains_key(&file.sha256) {
            return Ok(());
        }
        let is_image = file.media_type != MediaType::Pdf;
        let mut url = None;
        if is_image && self.image_bytes + file.bytes <= MAX_IMAGE_BYTES {
            self.image_bytes += file.bytes;
            url = Some(Attachment::fill_in(file.data_url(), |hash| run.blob(hash))?);
        }
        let name = run.file_name(&file.sha256)?;
        self.files.insert(file.sha256.clone(), json!([name, url]));
        Ok(())
    }
}

fn describe(finding: &Finding) -> Value {
    json!({
        "cause": FindingKind::of(finding).name(),
        "path": finding.path,
        "message": finding.message,
    })
}
