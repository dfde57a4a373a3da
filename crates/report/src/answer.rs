//! The forms of an answer that is no run's report: a comparison, a plan or a history.

use repeval_core::{Word, word};
use serde::Serialize;
use serde_json::{Value, json};

use crate::{Document, Error, ExportFormat, Format, export};

word! {
    pub enum AnswerFormat { Text, Md, Html, Latex, Json, Csv, Jsonl }
}

/// Its JSON is what it serializes to.
pub trait Answer: Serialize {
    /// For people.
    fn document(&self) -> Document;

    /// For spreadsheets and data frames.
    fn flat(&self) -> Flat;

    fn render(&self, format: AnswerFormat) -> Result<String, Error> {
        let for_people = |format| Ok(self.document().render(format).unwrap_or_default());
        match format {
            AnswerFormat::Text => for_people(Format::Text),
            AnswerFormat::Md => for_people(Format::Md),
            AnswerFormat::Html => for_people(Format::Html),
            AnswerFormat::Latex => for_people(Format::Latex),
            AnswerFormat::Json => Ok(format!("{:#}\n", json!(self))),
            AnswerFormat::Csv => export::flat::render(&self.flat(), ExportFormat::Csv),
            AnswerFormat::Jsonl => export::flat::render(&self.flat(), ExportFormat::Jsonl),
        }
    }
}

/// One table, without nesting.
pub struct Flat {
    pub(crate) columns: Vec<String>,
    /// Objects. A column that one lacks is null.
    pub(crate) rows: Vec<Value>,
}

impl AnswerFormat {
    pub fn of_extension(extension: &str) -> Option<Self> {
        match extension {
            "txt" | "log" => Some(Self::Text),
            "tex" => Some(Self::Latex),
            "htm" => Some(Self::Html),
            other => Self::parse(other),
        }
    }
}
