//! The forms that a report takes, one module for each. The same run always gives the same bytes.
//!
//! Text, Markdown and LaTeX render any [`Document`], and HTML any page. JSON and JUnit are for
//! programs, and are made from the figures and the trials. Each module escapes foreign text for its
//! own format.

pub(crate) mod html;
mod json;
mod junit;
mod latex;
mod markdown;
mod pivot;
mod text;
mod text_fit;
mod text_table;

use repeval_core::text::printable;
use repeval_core::{Word, word};
use repeval_storage::RunFile;

use crate::sections::Place;
use crate::{Document, Error, Report, page};

word! {
    pub enum Format { Text, Md, Html, Latex, Json, Junit }
}

impl Format {
    pub fn of_extension(extension: &str) -> Option<Self> {
        match extension {
            "txt" | "log" => Some(Self::Text),
            "tex" => Some(Self::Latex),
            "xml" => Some(Self::Junit),
            "htm" => Some(Self::Html),
            other => Self::parse(other),
        }
    }
}

impl Report {
    pub fn render(&self, format: Format, run: &RunFile) -> Result<String, Error> {
        if let Some(pivot) = self.pivoted() {
            return Ok(pivot::render(&pivot, &self.gate_document(), format)?);
        }
        match format {
            Format::Text => Ok(text::render(&self.document(Place::Terminal))),
            Format::Md => Ok(markdown::render(&self.document(Place::Paper))),
            Format::Latex => Ok(latex::render(&self.document(Place::Paper))),
            Format::Html => Ok(html::render(page::report::of(self, run)?)),
            Format::Json => Ok(json::render(self)),
            Format::Junit => junit::render(self, run),
        }
    }
}

impl Document {
    pub fn to_text(&self) -> String {
        text::render(self)
    }

    pub(crate) fn to_markdown(&self) -> String {
        markdown::render(self)
    }

    pub(crate) fn to_latex(&self) -> String {
        latex::render(self)
    }
}

/// Spells out control characters, and replaces the two other characters that XML forbids.
fn printable_in_markup(text: &str) -> String {
    printable(text).replace(['\u{fffe}', '\u{ffff}'], "\u{fffd}")
}
