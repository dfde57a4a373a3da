//! The forms of an answer that is no run's report: a comparison, a plan or a history.

use repeval_core::{Word, word};
use serde::Serialize;
use serde_json::{Value, json};

use crate::page::Page;
use crate::render::html;
use crate::{Document, Error, ExportFormat, export};

word! {
    pub enum AnswerFormat { Text, Md, Html, Latex, Json, Csv, Jsonl }
}

/// Its JSON is what it serializes to.
pub trait Answer: Serialize {
    /// For people.
    fn document(&self) -> Document;

    /// For a browser.
    fn page(&self) -> Page;

    /// For spreadsheets and data frames.
    fn flat(&self) -> Flat;

    fn render(&self, format: AnswerFormat) -> Result<String, Error> {
        match format {
            AnswerFormat::Text => Ok(self.document().to_text()),
            AnswerFormat::Md => Ok(self.document().to_markdown()),
            AnswerFormat::Html => Ok(html::render(self.page())),
            AnswerFormat::Latex => Ok(self.document().to_latex()),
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
