//! What the page shows when a trial is opened, for as many trials as there is room for.

use indexmap::{IndexMap, IndexSet};
use repeval_core::text::excerpt;
use repeval_core::{Attachment, MediaType};
use repeval_storage::{RunFile, ScoringId, TrialReader, TrialRecord};
use serde::Serialize;
use serde_json::{Value, json};

use super::listing::Finished;
use super::pointed_json::lines_with_pointers;
use crate::Error;
use crate::show::{conversation, parsed_output};

// These keep the page quick to open.
const MAX_TRIALS: usize = 3000;
const MAX_TEXT_BYTES: usize = 24 << 20;
const MAX_IMAGE_BYTES: u64 = 24 << 20;
const MAX_CHARS_OF_ONE_TEXT: usize = 20_000;

#[derive(Default, Serialize)]
pub(super) struct Details {
    /// By the trial's index in the listing.
    #[serde(rename = "details")]
    trials: IndexMap<usize, Value>,
    /// Many trials share a text, so each is stored once, and named by its index.
    texts: IndexSet<String>,
    /// By its hash, an attachment's name and, for an image that there is room for, its data URL.
    files: IndexMap<String, Value>,
    #[serde(skip)]
    text_bytes: usize,
    #[serde(skip)]
    image_bytes: u64,
}

impl Details {
    /// Takes `trials` in their order until the page is full.
    pub(super) fn read(
        run: &RunFile,
        scoring: ScoringId,
        trials: &[Finished],
    ) -> Result<Self, Error> {
        let mut details = Self::default();
        let mut reader = TrialReader::new(vec![scoring]);
        for trial in trials.iter().take(MAX_TRIALS) {
            if details.text_bytes >= MAX_TEXT_BYTES {
                break;
            }
            let outcome = run.outcome(scoring, trial.position)?;
            let record = run.trial_record(&mut reader, scoring, outcome)?;
            details.add_trial(run, trial.index, &record)?;
        }
        Ok(details)
    }

    pub(super) fn trial_count(&self) -> usize {
        self.trials.len()
    }

    fn add_trial(
        &mut self,
        run: &RunFile,
        index: usize,
        record: &TrialRecord,
    ) -> Result<(), Error> {
        let TrialRecord { trial, score, .. } = record;
        let labels = &trial.task.labels;
        let mut calls = run.calls_of(trial.position)?;

        let mut turns = Vec::new();
        for turn in conversation(trial, run.experiment.model_of(trial.cell), &calls) {
            turns.push([self.add_text(&turn.speaker), self.add_text(&turn.text)]);
        }
        let mut files = Vec::new();
        for file in &trial.task.extras.attachments {
            self.add_file(run, file)?;
            files.push(&file.sha256);
        }
        let expected = labels.expect.as_ref().map(|label| self.add_json(label));
        let actual = parsed_output(score).map(|output| self.add_json(&output));
        let response = calls
            .pop()
            .and_then(|call| call.response)
            .map(|body| self.add_text(&body));

        let detail = json!({
            "expected": expected,
            "actual": actual,
            "decisions": [labels.decision, score.stated_decision],
            "findings": score.findings,
            "turns": turns,
            "files": files,
            "response": response,
        });
        self.trials.insert(index, detail);
        Ok(())
    }

    /// Returns its index in `texts`.
    fn add_json(&mut self, value: &Value) -> usize {
        self.add_text(&lines_with_pointers(value))
    }

    /// Returns its index in `texts`.
    fn add_text(&mut self, text: &str) -> usize {
        let mut shown = excerpt(text, MAX_CHARS_OF_ONE_TEXT).into_owned();
        if shown != text {
            shown += &format!(
                "\n[cut at {MAX_CHARS_OF_ONE_TEXT} characters; `repeval show` has it whole]"
            );
        }
        let bytes = shown.len();
        let (index, is_new) = self.texts.insert_full(shown);
        if is_new {
            self.text_bytes += bytes;
        }
        index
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
