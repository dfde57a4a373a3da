//! What each column of a table means: by the settings, by its title as written, or by a guess.

use repeval_core::ColumnMapping;
use repeval_core::text::choose_from;
use serde_json::json;

use super::grid::{Cell, Grid, normalized};
use super::guess::Guesser;
use super::layout::{Layout, Purpose, prefixed, spelled_as};
use super::{drafts, looks};
use crate::problems::{Log, Place};
use crate::records::DottedPath;

/// One use of a column. A mapped column may have several.
pub(super) struct Assigned {
    /// Its position in a row, from 0.
    pub(super) index: usize,
    /// The keys that lead to its place in the record.
    pub(super) path: Result<Vec<String>, Unread>,
}

/// Why a column is not read.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Unread {
    /// The settings say so.
    Ignored,
    /// The settings name other columns.
    Unmapped,
    Notes,
    /// Such as a row's number, or the time of a request.
    Bookkeeping,
    LooksLikeTheAnswer,
    /// In other records it is an object, whose fields are columns.
    HasParts,
}

/// How the columns are read that the settings do not name.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Reading {
    /// As their titles say, and else as input.
    AsWritten,
    Guessed,
    /// As `review draft` wrote them.
    Drafts,
    NotAtAll,
}

impl Reading {
    pub(super) fn of(grid: &Grid, layout: &Layout<'_>) -> Self {
        let is_table_with_key = !grid.is_of_objects() && grid.header.has_title(layout.key);
        match layout.purpose {
            Purpose::Other => Self::AsWritten,
            _ if grid.is_of_drafts() => Self::Drafts,
            Purpose::Tasks if layout.has_mappings() => Self::NotAtAll,
            Purpose::Tasks if is_table_with_key => Self::AsWritten,
            Purpose::Tasks | Purpose::Survey | Purpose::Labels => Self::Guessed,
        }
    }
}

/// Works out the meanings of one grid's columns.
pub(super) struct Assigner<'a> {
    pub(super) grid: &'a Grid,
    pub(super) layout: &'a Layout<'a>,
    pub(super) reading: Reading,
    /// The place of the row of titles.
    pub(super) header: Place,
    pub(super) log: &'a Log,
}

impl Assigner<'_> {
    /// The mapped columns in the settings' order, and then the others. `None` after a mistake.
    pub(super) fn assign(&self) -> Option<Vec<Assigned>> {
        let mut assigned = self.mapped()?;
        let others: Vec<_> = (self.grid.titles())
            .map(|(index, _)| index)
            .filter(|index| assigned.iter().all(|each| each.index != *index))
            .collect();
        if self.reading == Reading::Guessed {
            let guessed = Guesser::new(self.grid, self.layout, &assigned).guess(&others);
            assigned.extend(guessed);
        } else {
            assigned.extend(others.into_iter().map(|index| self.unguessed(index)));
        }
        for column in &assigned {
            self.warn_of(column);
        }
        self.warn_of_untitled_columns();
        Some(assigned)
    }

    fn unguessed(&self, index: usize) -> Assigned {
        let path = match self.reading {
            Reading::NotAtAll => Err(Unread::Unmapped),
            Reading::Drafts => drafts::path_of(self.grid.title(index), self.layout),
            Reading::AsWritten | Reading::Guessed => {
                Ok(as_written(self.grid.title(index), self.layout))
            }
        };
        Assigned { index, path }
    }

    fn mapped(&self) -> Option<Vec<Assigned>> {
        let mappings = &self.layout.settings.columns;
        let mut assigned = Vec::new();
        let mut is_sound = true;
        for mapping in mappings.iter().filter(|mapping| !mapping.is_ignored()) {
            match self.log.check(&self.header, self.map(mapping)) {
                Some(found) => assigned.extend(found),
                None => is_sound = false,
            }
        }
        for mapping in mappings.iter().filter(|mapping| mapping.is_ignored()) {
            let indexes = self.columns_titled(&mapping.column);
            if indexes.is_empty() && self.layout.purpose == Purpose::Survey {
                self.log.error(&self.header, self.missing(mapping));
            }
            for index in indexes {
                if assigned.iter().all(|each: &Assigned| each.index != index) {
                    let path = Err(Unread::Ignored);
                    assigned.push(Assigned { index, path });
                }
            }
        }
        is_sound.then_some(assigned)
    }

    fn map(&self, mapping: &ColumnMapping) -> Result<Option<Assigned>, MappingError> {
        let path = Ok(self.path_of_key(&mapping.key)?);
        match self.columns_titled(&mapping.column)[..] {
            [index] => Ok(Some(Assigned { index, path })),
            [] if self.layout.purpose == Purpose::Labels => Ok(None),
            [] => Err(self.missing(mapping)),
            _ => Err(MappingError::SeveralColumns(mapping.column.clone())),
        }
    }

    fn path_of_key(&self, key: &str) -> Result<Vec<String>, MappingError> {
        let path = DottedPath::new(key).keys().to_vec();
        let keys: Vec<_> = path.iter().map(String::as_str).collect();
        match keys[..] {
            _ if keys.contains(&"") => {}
            ["input" | "expect", ..] | ["tags", _] => return Ok(path),
            [own] if self.layout.own.contains(&own) => return Ok(path),
            _ => {}
        }
        Err(MappingError::UnknownKey {
            key: key.to_owned(),
            own: self.layout.own.join(", "),
        })
    }

    /// Those with exactly this title, or else those that differ from it in case and spacing.
    fn columns_titled(&self, wanted: &str) -> Vec<usize> {
        let alike = |spelling: fn(&str) -> String| -> Vec<_> {
            let titles = self.grid.titles();
            let alike = titles.filter(|(_, title)| spelling(title) == spelling(wanted));
            alike.map(|(index, _)| index).collect()
        };
        let exact = alike(str::to_owned);
        if exact.is_empty() {
            return alike(normalized);
        }
        exact
    }

    fn missing(&self, mapping: &ColumnMapping) -> MappingError {
        let titles = self.grid.titles().map(|(_, title)| title);
        MappingError::NoColumn {
            column: mapping.column.clone(),
            key: mapping.key.clone(),
            hint: choose_from(&mapping.column, titles),
        }
    }

    /// Of a column that may not be read as its owner thinks.
    fn warn_of(&self, column: &Assigned) {
        let title = self.grid.title(column.index);
        let field = (self.layout.field(title))
            .or_else(|| self.layout.marked_field(title))
            .map_or_else(|| "FIELD".to_owned(), |keys| keys.join("."));
        let is_suspect = self.layout.names_a_field(title) || looks::like_an_answer(title);
        let message = match (&column.path, self.layout.purpose) {
            (_, Purpose::Survey) => return,
            (Ok(path), _) if self.shows_answer_unasked(title, path) => format!(
                "the column `{title}` is read as input, so the model may see it; if it holds \
                 labels, name it `expect.{field}`"
            ),
            // A log has many fields, of which few are ever wanted.
            (Err(Unread::Unmapped), _) if self.grid.is_of_objects() && !is_suspect => return,
            (Err(Unread::Unmapped), Purpose::Tasks) => format!(
                "the column `{title}` is not read; give it a key under `columns`, or add {} to \
                 columns.ignore",
                json!(title)
            ),
            (Err(Unread::Unmapped | Unread::LooksLikeTheAnswer), _) => format!(
                "the column `{title}` is not read; if it holds labels, name it `expect.{field}`"
            ),
            _ => return,
        };
        self.log.warn(&self.header, message);
    }

    fn shows_answer_unasked(&self, title: &str, path: &[String]) -> bool {
        let layout = self.layout;
        let is_plain_input = path[0] == "input" && prefixed(title).is_none();
        if self.reading != Reading::AsWritten || !is_plain_input {
            return false;
        }
        let is_unasked =
            layout.purpose == Purpose::Tasks && spelled_as(title, layout.inputs).is_none();
        let is_suspect = layout.names_a_field(title) || looks::like_an_answer(title);
        layout.marked_field(title).is_some() || (is_unasked && is_suspect)
    }

    fn warn_of_untitled_columns(&self) {
        for (index, title) in self.grid.header.cells.iter().enumerate() {
            if title.is_blank() && !self.grid.column(index).all(Cell::is_blank) {
                let message = format!("column {} has no header, so it is not read", index + 1);
                self.log.warn(&self.header, message);
            }
        }
    }
}

#[derive(Debug, thiserror::Error)]
enum MappingError {
    #[error(
        "a column cannot be mapped to `{key}`; use input.NAME, expect.FIELD, tags.NAME, {own} or \
         ignore"
    )]
    UnknownKey { key: String, own: String },
    #[error("there is no column `{column}`, which is mapped to `{key}`: {hint}")]
    NoColumn {
        column: String,
        key: String,
        hint: String,
    },
    #[error("several columns have the title `{0}`; rename all but one")]
    SeveralColumns(String),
}

/// The place of a column whose title is one of the record's keys, or starts with one.
pub(super) fn as_titled(title: &str, layout: &Layout<'_>) -> Option<Vec<String>> {
    if let Some(own) = layout.own_key(title) {
        return Some(vec![own.to_owned()]);
    }
    Some(match prefixed(title)? {
        ("expect", keys) => label_path(DottedPath::new(keys).keys()),
        ("input", name) => input_path(name, layout),
        (tags, name) => vec![tags.to_owned(), normalized(name)],
    })
}

fn as_written(title: &str, layout: &Layout<'_>) -> Vec<String> {
    as_titled(title, layout).unwrap_or_else(|| input_path(title, layout))
}

fn input_path(name: &str, layout: &Layout<'_>) -> Vec<String> {
    let key = spelled_as(name, layout.inputs).map_or_else(|| normalized(name), str::to_owned);
    vec!["input".to_owned(), key]
}

pub(super) fn label_path(keys: &[impl AsRef<str>]) -> Vec<String> {
    let keys = keys.iter().map(|key| key.as_ref().trim());
    let path = std::iter::once("expect").chain(keys.filter(|key| !key.is_empty()));
    path.map(str::to_owned).collect()
}
