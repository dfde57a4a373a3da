//! What an HTML page is made of. `render::html` writes it.
//!
//! A [`Page`] opens with its answer, and then has sections of tables, plots and trials. `report`
//! makes the page of a run, and `explorer` the data of its trials. `compare` and `history` each
//! make their own.

mod explorer;
pub(crate) mod plot;
pub(crate) mod report;
pub(crate) mod side_by_side;

use serde::Serialize;

use self::plot::Drawing;
use self::side_by_side::SideBySide;
use crate::{Block, Document, Table};

#[derive(Default, Serialize)]
pub struct Page {
    /// Such as `Report` or `Comparison`.
    pub(crate) kind: &'static str,
    pub(crate) title: String,
    /// Its size and its source, in a sentence or two.
    pub(crate) about: String,
    /// What was found.
    pub(crate) answer: Vec<String>,
    /// What else a reader must know at once.
    pub(crate) notes: Vec<Note>,
    pub(crate) sections: Vec<Section>,
    /// The JSON that the script explores, on a page that has [`Piece::Explorer`].
    #[serde(skip)]
    pub(crate) trials: Option<String>,
}

#[derive(Serialize)]
pub(crate) struct Note {
    pub(crate) title: &'static str,
    pub(crate) body: Document,
    pub(crate) link: Option<Link>,
}

#[derive(Serialize)]
pub(crate) struct Link {
    pub(crate) text: String,
    pub(crate) address: String,
}

#[derive(Serialize)]
pub(crate) struct Section {
    title: String,
    /// What stands for it in the menu. Without one, it is not there.
    short_title: Option<&'static str>,
    pieces: Vec<Piece>,
}

#[derive(Serialize)]
#[serde(tag = "kind", content = "content", rename_all = "snake_case")]
pub(crate) enum Piece {
    Blocks(Document),
    /// How to read what is beside it.
    Guide(String),
    /// Each term, with its meaning.
    Terms(Vec<(String, String)>),
    Plots(Vec<Drawing>),
    SideBySide(SideBySide),
    Folded(Fold),
    /// The grid of tasks or the list of trials, which the script fills in.
    Explorer(ExplorerPart),
}

#[derive(Serialize)]
pub(crate) struct Fold {
    pub(crate) summary: String,
    pub(crate) is_open: bool,
    pub(crate) pieces: Vec<Piece>,
}

#[derive(Serialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum ExplorerPart {
    Tasks,
    Trials,
}

impl Page {
    /// For an answer that is all in its document.
    pub(crate) fn of_document(kind: &'static str, mut document: Document) -> Self {
        let mut page = Self {
            kind,
            title: kind.to_owned(),
            ..Self::default()
        };
        if let Some(Block::Paragraph(answer)) = document.blocks.first() {
            page.answer.push(answer.clone());
            document.blocks.remove(0);
        }
        page.section("Figures", None, vec![Piece::Blocks(document)]);
        page
    }

    /// Nothing, if `body` is empty.
    pub(crate) fn note(&mut self, title: &'static str, body: Document) {
        if !body.blocks.is_empty() {
            self.notes.push(Note {
                title,
                body,
                link: None,
            });
        }
    }

    /// Nothing, if there are no `pieces`.
    pub(crate) fn section(
        &mut self,
        title: impl Into<String>,
        short_title: Option<&'static str>,
        pieces: Vec<Piece>,
    ) {
        if !pieces.is_empty() {
            self.sections.push(Section {
                title: title.into(),
                short_title,
                pieces,
            });
        }
    }
}

impl Piece {
    pub(crate) fn table(table: Table) -> Self {
        let blocks = vec![Block::Table(table)];
        Self::Blocks(Document { blocks })
    }

    pub(crate) fn heading(text: impl Into<String>) -> Self {
        let blocks = vec![Block::Heading(text.into())];
        Self::Blocks(Document { blocks })
    }

    pub(crate) fn folded(summary: impl Into<String>, pieces: Vec<Self>) -> Self {
        Self::Folded(Fold {
            summary: summary.into(),
            is_open: false,
            pieces,
        })
    }

    /// Folded under its heading, if it opens with one.
    pub(crate) fn folded_document(mut document: Document) -> Self {
        let Some(Block::Heading(heading)) = document.blocks.first() else {
            return Self::Blocks(document);
        };
        let summary = heading.clone();
        document.blocks.remove(0);
        Self::folded(summary, vec![Self::Blocks(document)])
    }
}
