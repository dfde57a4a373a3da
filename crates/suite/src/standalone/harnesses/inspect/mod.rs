//! Inspect's logs: an `.eval` archive, or one JSON object with the same header and samples.

mod archive;
mod sample;

use std::ops::ControlFlow;
use std::path::Path;

use repeval_core::text::count;
use serde::Deserialize;
use serde_json::Value;

use self::archive::Archive;
use self::sample::Sample;
use super::log_json::{self, EntrySink};
use super::opening::Opening;
use super::scorers::{Scorers, verdict};
use crate::standalone::imports::harness::{BadLog, Harness, LogFile, LogNotes, Sink};

pub(super) const HARNESS: Harness = Harness {
    name: "Inspect",
    recognises,
    read,
};

const NO_SAMPLES: &str =
    "the log has no finished sample; run Inspect again, and without --no-log-samples";

#[derive(Deserialize)]
struct Header {
    /// Absent while the run goes on, and after a crash.
    status: Option<String>,
    eval: Eval,
    #[serde(default)]
    results: Value,
}

#[derive(Deserialize)]
struct Eval {
    task: String,
    model: String,
}

enum Log<'a> {
    Archive(Archive),
    Json(&'a Path),
}

fn recognises(file_name: &str, head: &[u8]) -> bool {
    is_archive(file_name) || Opening::of(head).has(&["version", "status", "eval.task"])
}

fn is_archive(file_name: &str) -> bool {
    file_name.to_lowercase().ends_with(".eval")
}

fn read(file: LogFile<'_>, sink: &mut Sink<'_>) -> Result<LogNotes, BadLog> {
    let (mut log, header) = Log::open(file.path)?;
    let mut scorers = Scorers::default();
    let mut finished = 0_u64;
    let mut replied = 0_u64;
    log.each_sample(&mut |entry| {
        let sample = entry.ok().map(|(_, sample)| sample);
        finished += u64::from(!sample.as_ref().is_some_and(Sample::was_cancelled));
        if let Some(sample) = sample {
            replied += u64::from(!sample.has_failed());
            for (name, value) in sample.scores() {
                scorers.see(&name, value);
            }
        }
        ControlFlow::Continue(())
    })?;
    if finished == 0 {
        return Err(NO_SAMPLES.into());
    }

    header.prefer_headline(&mut scorers);
    let mut notes = scorers.choose(file.scorer, replied)?;
    notes.remarks.extend(header.shortfall(finished));
    log.each_sample(&mut |entry| match entry {
        Ok((_, sample)) if sample.was_cancelled() => ControlFlow::Continue(()),
        entry => sink(entry.map(|(number, sample)| {
            let mut record = sample.into_record(number, &header.eval);
            record.success = verdict(&notes, &record.scores);
            record
        })),
    })?;
    Ok(notes)
}

impl<'a> Log<'a> {
    fn open(path: &'a Path) -> Result<(Self, Header), BadLog> {
        if !is_archive(&path.to_string_lossy()) {
            return Ok((Self::Json(path), log_json::outline(path)?));
        }
        let mut archive = Archive::open(path)?;
        let header = archive.header()?;
        Ok((Self::Archive(archive), header))
    }

    fn each_sample(&mut self, sink: &mut EntrySink<'_, Sample>) -> Result<(), BadLog> {
        match self {
            Self::Json(path) => log_json::each_item(path, &["samples"], sink),
            Self::Archive(archive) => {
                archive.each_sample(sink);
                Ok(())
            }
        }
    }
}

impl Header {
    /// A task may say which score sums it up.
    fn prefer_headline(&self, scorers: &mut Scorers) {
        let headline = &self.results["headline"];
        let scorer = headline["scorer"].as_str().unwrap_or_default();
        let score = headline["score"].as_str().unwrap_or_default();
        scorers.prefer(scorer);
        scorers.prefer(&format!("{scorer}.{score}"));
    }

    /// A remark, if the log is not that of a whole run.
    fn shortfall(&self, finished: u64) -> Option<String> {
        let status = self.status.as_deref().unwrap_or("started");
        let planned = self.results["total_samples"].as_u64();
        let samples = match planned.filter(|planned| *planned > finished) {
            Some(planned) => format!("{finished} of {}", count(planned, "sample")),
            None if status == "success" => return None,
            None => count(finished, "sample"),
        };
        Some(format!(
            "The run is not whole: it finished {samples}, and its status is `{status}`."
        ))
    }
}
