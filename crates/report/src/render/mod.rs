//! The forms that a report takes. The same run always gives the same bytes.

pub(crate) mod html;
mod junit;
mod latex;
mod markdown;
mod text;

use repeval_core::word;
use repeval_storage::RunFile;
use serde_json::{Value, json};

use crate::{Document, Error, Report, page};

word! {
    pub enum Format { Text, Md, Html, Latex, Json, Junit }
}

impl Format {
    pub fn of_extension(extension: &str) -> Option<Self> {
        match extension {
            "tex" => Some(Self::Latex),
            "xml" => Some(Self::Junit),
            "htm" => Some(Self::Html),
            other => repeval_core::Word::parse(other),
        }
    }
}

impl Document {
    /// `None` for the formats that are not for reading.
    pub(crate) fn render(&self, format: Format) -> Option<String> {
        match format {
            Format::Text => Some(self.to_text()),
            Format::Md => Some(markdown::render(self)),
            Format::Latex => Some(latex::render(self)),
            Format::Html => Some(html::page("repeval", &html::blocks(self), None)),
            Format::Json | Format::Junit => None,
        }
    }
}

impl Report {
    pub fn render(&self, format: Format, run: &RunFile) -> Result<String, Error> {
        match format {
            Format::Json => Ok(format!("{:#}\n", self.to_json())),
            Format::Junit => junit::render(self, run),
            Format::Html => page::render(self, run),
            other => Ok(self.document().render(other).unwrap_or_default()),
        }
    }

    fn to_json(&self) -> Value {
        let row = |row: &crate::report::Row| {
            let key = self
                .breakdown
                .by
                .iter()
                .map(ToString::to_string)
                .zip(row.key.iter().map(|value| json!(value)));
            key.chain(json!(row).as_object().cloned().unwrap_or_default())
                .collect::<Value>()
        };
        let left_out = |(cell, evidence): &(usize, String)| json!({ "model": self.experiment.model_of(*cell).name, "condition": self.experiment.condition_of(*cell).name, "evidence": evidence });
        let scoring = &self.scoring;
        json!({
            "format": 1,
            "run": self.run,
            "suite": self.experiment.name,
            "suite_hash": self.suite_hash,
            "scoring": {
                "name": scoring.name,
                "post_hoc": scoring.is_post_hoc(),
                "hash": scoring.hash,
                "verifier_hash": scoring.verifier_hash,
                "labels_hash": scoring.labels_hash,
                "judge": scoring.basis.judge,
                "review": scoring.basis.review,
            },
            "finished": self.counts.pending == 0,
            "shard": self.shard,
            "counts": self.counts,
            "cost": self.spending,
            "judge_cost": self.judge_spending,
            "warnings": self.unfinished().into_iter().chain(self.warnings()).collect::<Vec<_>>(),
            "exclusions": self.experiment.exclusions,
            "skipped_tasks": self.experiment.skipped_tasks,
            "reused": self.reuses,
            "not_established": self.left_out.iter().map(left_out).collect::<Vec<_>>(),
            "by": self.breakdown.by,
            "rows": self.rows.iter().map(row).collect::<Vec<_>>(),
            "methods": self.methods(),
        })
    }
}
