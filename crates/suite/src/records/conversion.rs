//! Brings what people keep into the form of tasks: tables, flat records and logs, with or without
//! ids. Records that have that form already pass untouched.

use repeval_core::json;
use serde_json::{Map, Value};

use super::ids::Identifier;
use super::table::objects::Gatherer;
use super::table::{self, Grid, Layout, Purpose};
use super::{Converted, Keys, Records};
use crate::problems::{Log, Place};
use crate::tasks;

/// Only a record that is written as a task has one of these.
const LABEL_KEYS: [&str; 2] = ["expect", "expect_calls"];

impl Records {
    pub(super) fn from_grid(
        mut grid: Grid,
        place: Place,
        layout: &Layout<'_>,
        log: &Log,
    ) -> Option<Self> {
        let mut layout = layout.clone();
        if grid.is_of_drafts() && layout.purpose != Purpose::Other {
            if layout.purpose == Purpose::Tasks && !layout.settings.is_unset() {
                let message = "a sheet of drafts is read by its own titles; take `columns`, \
                    `sheet`, `blank` and `skip_duplicates` out of its family";
                log.warn(&place, message);
            }
            layout.settings = Layout::no_settings();
            grid.decode_drafts();
        }
        let table = table::read(&grid, &layout, &place, log)?;
        drop(grid);
        let has_column_under = |wanted: &str| {
            let mut keys = table.outline.columns.iter().flat_map(|column| &column.key);
            keys.any(|key| key.split('.').next() == Some(wanted))
        };
        let has_ids = has_column_under("id");
        let has_input = has_column_under("input");
        if layout.purpose == Purpose::Labels && !has_ids && !has_input {
            let message = "nothing tells which task a row is for; add the column `id`, or those \
                of the tasks' input";
            log.error(&place, message);
            return None;
        }
        let is_new_log = layout.purpose == Purpose::Survey && table.outline.is_log;
        let identifier = Identifier {
            gives_ids: !has_ids && layout.purpose != Purpose::Other,
            skips_duplicates: layout.settings.skip_duplicates || is_new_log,
            file: &place,
            log,
        };
        // Without input all rows would be alike, which would hide the real mistake.
        let records = if has_input {
            Self::identified(table.records, &identifier)
        } else {
            Self::from_converted(table.records, place)
        };
        Some(Self {
            outline: Some(table.outline),
            is_whole: table.is_whole,
            ..records
        })
    }

    /// For records of JSON or YAML.
    pub(super) fn into_tasks(self, layout: &Layout<'_>, log: &Log) -> Option<Self> {
        if layout.purpose == Purpose::Other {
            return Some(self);
        }
        if self.are_rows(layout) {
            let mut gatherer = Gatherer::new(layout);
            for index in 0..self.len() {
                let Converted { line, value } = self.parse(index, log)?;
                log.check_parsed(&self.place, gatherer.add(line, value))?;
            }
            return Self::from_grid(gatherer.finish(), self.place, layout, log);
        }
        let lacks_ids = self.objects().all(|record| !record.contains_key("id"));
        let identifier = Identifier {
            gives_ids: lacks_ids && self.objects().any(|record| record.contains_key("input")),
            skips_duplicates: layout.settings.skip_duplicates && layout.purpose != Purpose::Labels,
            file: &self.place,
            log,
        };
        if !identifier.gives_ids && !identifier.skips_duplicates {
            return Some(self);
        }
        let tasks: Option<_> = (0..self.len())
            .map(|index| self.parse(index, log))
            .collect();
        Some(Self::identified(tasks?, &identifier))
    }

    fn identified(tasks: Vec<Converted>, identifier: &Identifier<'_>) -> Self {
        let place = identifier.file.clone();
        if !identifier.gives_ids && !identifier.skips_duplicates {
            return Self::from_converted(tasks, place);
        }
        let count = tasks.len();
        let distinct = identifier.distinct(tasks);
        Self {
            duplicates: count - distinct.len(),
            has_made_ids: identifier.gives_ids,
            ..Self::from_converted(distinct, place)
        }
    }

    /// Whether they are to be read as the rows of a table are. A task with a misspelled key is not,
    /// so that the mistake is named.
    fn are_rows(&self, layout: &Layout<'_>) -> bool {
        let Some(first) = self.objects().next() else {
            return false;
        };
        if layout.has_mappings() && layout.purpose != Purpose::Labels {
            return true;
        }
        let is_foreign = |key: &&String| match tasks::KEYS {
            Keys::Only(known) => !known.contains(&key.as_str()),
            Keys::Any => false,
        };
        let foreign: Vec<_> = first.keys().filter(is_foreign).collect();
        let has_input = first.contains_key("input");
        let has_labels = LABEL_KEYS.iter().any(|key| first.contains_key(*key));
        match layout.purpose {
            _ if has_input && has_labels => false,
            Purpose::Survey => !has_input || !foreign.is_empty(),
            _ if foreign.is_empty() => false,
            Purpose::Labels if has_labels => false,
            _ if has_input => {
                layout.has_mappings() || foreign.iter().any(|key| layout.names_a_field(key))
            }
            _ => self.objects().all(|record| !record.contains_key("input")),
        }
    }

    /// Without those that are broken, which are reported when they are read.
    fn objects(&self) -> impl Iterator<Item = Map<String, Value>> {
        self.texts()
            .filter_map(|text| match json::parse(text.json).ok()?.value {
                Value::Object(fields) => Some(fields),
                _ => None,
            })
    }
}
