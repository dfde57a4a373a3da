//! Chooses the scorer behind `success`, and turns its values into verdicts.

use std::collections::BTreeMap;

use indexmap::IndexMap;
use repeval_core::text::{count, excerpt};

use crate::standalone::imports::harness::LogNotes;

const MAX_LISTED_CHARS: usize = 400;
const NO_VERDICTS: &str = "No score keeps from 0 to 1, so the log has no verdicts. Success is \
                           repeval's own check of each reply against its target, if it has one.";

/// What one log's scorers gave, in the order in which it names them.
#[derive(Default)]
pub(super) struct Scorers(IndexMap<String, Values>);

#[derive(Default)]
struct Values {
    given: u64,
    /// How many lie strictly between 0 and 1.
    partial: u64,
    /// One that lies outside 0 to 1. A 1 on such a scale is no pass.
    off_scale: Option<f64>,
}

#[derive(Debug, thiserror::Error)]
pub(super) enum ScorerError {
    #[error("--scorer {0}: this log has no scores; leave it out")]
    None(String),
    #[error("--scorer {wanted}: this log has no such scorer; it has {known}")]
    Unknown { wanted: String, known: String },
    #[error(
        "--scorer {name}: it gives {value}, but a verdict needs values from 0 to 1; leave it \
         out, and its values are kept as a score"
    )]
    OffScale { name: String, value: f64 },
}

impl Scorers {
    pub(super) fn see(&mut self, name: &str, value: f64) {
        let values = self.0.entry(name.to_owned()).or_default();
        values.given += 1;
        if !(0.0..=1.0).contains(&value) {
            values.off_scale = Some(value);
        } else if value.fract() != 0.0 {
            values.partial += 1;
        }
    }

    /// Makes `name` the one that is taken if the user names none.
    pub(super) fn prefer(&mut self, name: &str) {
        if let Some(index) = self.0.get_index_of(name) {
            self.0.move_index(index, 0);
        }
    }

    /// The notes name the scorer that the user wants, or else the first that can give verdicts.
    /// `records` counts those that should have a value.
    pub(super) fn choose(
        &self,
        wanted: Option<&str>,
        records: u64,
    ) -> Result<LogNotes, ScorerError> {
        let usable: Vec<&str> = self.names().filter(|name| self.is_usable(name)).collect();
        let chosen = match wanted {
            Some(wanted) => Some(self.find(wanted)?),
            None => usable.first().copied(),
        };
        let mut remarks = Vec::new();
        let Some(name) = chosen else {
            remarks.push(NO_VERDICTS.to_owned());
            return Ok(LogNotes {
                scorer: None,
                remarks,
            });
        };

        if wanted.is_none() && usable.len() > 1 {
            let others = listed(usable[1..].iter().copied());
            remarks.push(format!(
                "Success is by `{name}`. With --scorer, it can be by {others}."
            ));
        }
        remarks.extend(self.0[name].remarks(name, records));
        Ok(LogNotes {
            scorer: Some(name.to_owned()),
            remarks,
        })
    }

    /// By its whole name, or else by a part of it, such as the filter in `exact_match,strict`.
    fn find(&self, wanted: &str) -> Result<&str, ScorerError> {
        if self.0.is_empty() {
            return Err(ScorerError::None(wanted.to_owned()));
        }
        let has_part = |name: &&str| name.split([',', '.']).any(|part| part == wanted);
        let in_part = || self.names().filter(has_part);
        let name = (self.names().find(|name| *name == wanted))
            .or_else(|| in_part().find(|name| self.is_usable(name)))
            .or_else(|| in_part().next())
            .ok_or_else(|| ScorerError::Unknown {
                wanted: wanted.to_owned(),
                known: listed(self.names()),
            })?;
        match self.0[name].off_scale {
            None => Ok(name),
            Some(value) => Err(ScorerError::OffScale {
                name: name.to_owned(),
                value,
            }),
        }
    }

    fn names(&self) -> impl Iterator<Item = &str> {
        self.0.keys().map(String::as_str)
    }

    fn is_usable(&self, name: &str) -> bool {
        self.0[name].off_scale.is_none()
    }
}

impl Values {
    fn remarks(&self, name: &str, records: u64) -> Vec<String> {
        let mut remarks = Vec::new();
        if self.partial > 0 {
            remarks.push(format!(
                "`{name}` gives part of the credit to {}. Success needs all of it, and the score \
                 of that name has the mean.",
                count(self.partial, "record")
            ));
        }
        if self.given < records {
            remarks.push(format!(
                "`{name}` gives no value to {}. Such a trial is unscored, and no success.",
                count(records - self.given, "record")
            ));
        }
        remarks
    }
}

/// `None` where the chosen scorer gave the record no value.
pub(super) fn verdict(notes: &LogNotes, scores: &BTreeMap<String, f64>) -> Option<bool> {
    Some(*scores.get(notes.scorer.as_ref()?)? == 1.0)
}

pub(super) fn listed<'a>(names: impl Iterator<Item = &'a str>) -> String {
    let quoted: Vec<String> = names.map(|name| format!("`{name}`")).collect();
    excerpt(&quoted.join(", "), MAX_LISTED_CHARS).into_owned()
}
