//! Guesses what the columns of a sheet or a log mean, where nobody has said.
//!
//! A label that is taken for input shows the model its answer, and nothing in the results would
//! tell. So a column in doubt is left unread.

use std::collections::HashSet;

use serde_json::Value;

use super::grid::{Cell, Grid, Held, normalized};
use super::layout::{Layout, Purpose, letters, prefixed, spelled_as};
use super::looks;
use super::meaning::{Assigned, Unread, as_titled, label_path};
use crate::records::DottedPath;
use crate::records::spelling::listed;

/// A column holds a field's values if so many in a hundred of its cells do. The rest may be typos.
const LEAST_PERCENT_LISTED: usize = 80;

pub(super) struct Guesser<'a> {
    grid: &'a Grid,
    layout: &'a Layout<'a>,
    /// The places that the settings have filled.
    mapped: Vec<&'a Vec<String>>,
    is_log: bool,
}

/// The grounds for giving a column a place. Of two for one place, the earlier kind wins.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Grounds {
    /// As `expect.team`.
    Stated,
    /// As `Correct team`.
    Marked,
    /// As `Team`.
    Named,
    /// As `Team (old)`, or by what the cells hold.
    Likely,
}

struct Claim {
    path: Vec<String>,
    grounds: Grounds,
}

/// Records that are nested or have no labels are taken to be recorded traffic.
pub(super) fn is_log(grid: &Grid, layout: &Layout<'_>) -> bool {
    let is_nested = |title: &str| title.contains('.') && prefixed(title).is_none();
    let is_label = |title: &str| {
        layout.names_a_field(title) || prefixed(title).is_some_and(|(key, _)| key == "expect")
    };
    let titles = || grid.titles().map(|(_, title)| title);
    grid.is_of_objects() && (titles().any(is_nested) || !titles().any(is_label))
}

impl<'a> Guesser<'a> {
    pub(super) fn new(grid: &'a Grid, layout: &'a Layout<'a>, mapped: &'a [Assigned]) -> Self {
        Self {
            grid,
            layout,
            mapped: mapped.iter().flat_map(|each| &each.path).collect(),
            is_log: is_log(grid, layout),
        }
    }

    /// For the columns of these indexes.
    pub(super) fn guess(&self, indexes: &[usize]) -> Vec<Assigned> {
        let claims: Vec<_> = indexes.iter().map(|index| self.claim(*index)).collect();
        let mut guessed = Vec::new();
        for (position, &index) in indexes.iter().enumerate() {
            let path = self.settle(&claims, position);
            guessed.push(Assigned { index, path });
        }
        self.fall_back_on_comments(&mut guessed);
        guessed
    }

    /// The place of the claim at `position`, unless a better one has it.
    fn settle(
        &self,
        claims: &[Result<Claim, Unread>],
        position: usize,
    ) -> Result<Vec<String>, Unread> {
        let claim = claims[position].as_ref().map_err(|unread| *unread)?;
        let is_better = |(other_position, other): (usize, &Result<Claim, Unread>)| {
            other.as_ref().is_ok_and(|other| {
                other.path == claim.path
                    && (other.grounds, other_position) < (claim.grounds, position)
            })
        };
        // Two columns that state one place are a mistake, which is reported later.
        let is_beaten =
            claim.grounds != Grounds::Stated && claims.iter().enumerate().any(is_better);
        let is_taken = is_beaten || self.mapped.contains(&&claim.path);
        match claim.path[0].as_str() {
            "input" if self.has_mapped_input() => Err(Unread::Unmapped),
            "expect" if is_taken => Err(Unread::LooksLikeTheAnswer),
            _ if is_taken => Err(Unread::Unmapped),
            _ => Ok(claim.path.clone()),
        }
    }

    /// The readings are tried in order, from the most certain.
    fn claim(&self, index: usize) -> Result<Claim, Unread> {
        let title = self.grid.title(index);
        if let Some(path) = self.stated_path(title) {
            let grounds = Grounds::Stated;
            return Ok(Claim { path, grounds });
        }
        let key = self.input_key(title);
        let asked = [title, &key].map(|name| spelled_as(name, self.layout.inputs));
        if let Some(key) = asked.into_iter().flatten().next() {
            return Ok(Claim::of_input(key));
        }
        if let Some(claim) = self.label_by_title(title) {
            return Ok(claim);
        }
        if self.layout.purpose == Purpose::Survey
            && let Some(outcome) = self.claim_by_cells(index)
        {
            return outcome;
        }
        match self.reason_to_leave(index) {
            Some(unread) => Err(unread),
            None => Ok(Claim::of_input(&key)),
        }
    }

    fn stated_path(&self, title: &str) -> Option<Vec<String>> {
        if self.grid.is_of_objects() && title.starts_with("input.") {
            return Some(DottedPath::new(title).keys().to_vec());
        }
        let path = as_titled(title, self.layout)?;
        // A sheet that was made without repeval in mind means the schema's `decision` or `group`.
        let is_field = self.layout.purpose == Purpose::Survey
            && path.len() == 1
            && path[0] != self.layout.key
            && self.layout.field(title).is_some();
        (!is_field).then_some(path)
    }

    fn label_by_title(&self, title: &str) -> Option<Claim> {
        if let Some(keys) = self.layout.marked_field(title) {
            return Some(Claim::of_label(&keys, Grounds::Marked));
        }
        if let Some(keys) = self.layout.field(title) {
            let is_exact = letters(title) == letters(&keys.concat());
            let grounds = if is_exact {
                Grounds::Named
            } else {
                Grounds::Likely
            };
            return Some(Claim::of_label(&keys, grounds));
        }
        let item = DottedPath::new(title);
        let is_item = self.layout.names_an_item(title);
        is_item.then(|| Claim::of_label(item.keys(), Grounds::Named))
    }

    /// Only a survey looks at the cells. In a suite, a new row must not change what a column means.
    fn claim_by_cells(&self, index: usize) -> Option<Result<Claim, Unread>> {
        let title = self.grid.title(index);
        if let Some(keys) = self.field_with_the_values_of(index) {
            return Some(if looks::like_a_label(title) {
                Ok(Claim::of_label(&keys, Grounds::Likely))
            } else {
                Err(Unread::LooksLikeTheAnswer)
            });
        }
        let is_first = self.grid.titles().next() == Some((index, title));
        let is_id = is_first && !self.is_log && looks::like_ids(title) && self.is_unique(index);
        let claim = Claim {
            path: vec![self.layout.key.to_owned()],
            grounds: Grounds::Likely,
        };
        is_id.then_some(Ok(claim))
    }

    /// The keys of the field whose `enum` has what the column holds. The output itself has no keys.
    fn field_with_the_values_of(&self, index: usize) -> Option<Vec<&'a str>> {
        let root = self.layout.shape.as_ref()?;
        let filled = || self.grid.column(index).filter(|cell| !cell.is_blank());
        let least = (filled().count() * LEAST_PERCENT_LISTED).div_ceil(100);
        let names = root.property_names().into_iter();
        let fields = names.map(|name| (vec![name], root.property(name)));
        let mut places = fields.chain([(Vec::new(), root.clone())]);
        let (keys, _shape) = places.find(|(_, shape)| {
            let is_listed = |cell: &&Cell| listed(cell.text.trim(), shape).is_some();
            !shape.listed_values().is_empty() && filled().filter(is_listed).count() >= least.max(1)
        })?;
        Some(keys)
    }

    fn is_unique(&self, index: usize) -> bool {
        let filled = self.grid.column(index).filter(|cell| !cell.is_blank());
        let texts: Vec<_> = filled.map(|cell| cell.text.trim()).collect();
        !texts.is_empty() && HashSet::<_>::from_iter(&texts).len() == texts.len()
    }

    fn reason_to_leave(&self, index: usize) -> Option<Unread> {
        let title = self.grid.title(index);
        let last_key = title.rsplit('.').next().unwrap_or(title);
        let is_nested_field = self.grid.is_of_objects() && self.layout.names_a_field(last_key);
        if self.has_parts(title) {
            // Taken whole, it would bring along those of its fields that are left unread.
            Some(Unread::HasParts)
        } else if looks::like_row_numbers(title)
            || (self.is_log && looks::like_log_bookkeeping(title))
        {
            Some(Unread::Bookkeeping)
        } else if looks::like_notes(title) {
            Some(Unread::Notes)
        } else if looks::like_an_answer(title)
            || is_nested_field
            || self.grid.column(index).any(ends_with_a_reply)
        {
            Some(Unread::LooksLikeTheAnswer)
        } else if self.layout.purpose == Purpose::Labels {
            // All that the run had as input is among the layout's inputs.
            Some(Unread::Unmapped)
        } else {
            None
        }
    }

    fn has_parts(&self, title: &str) -> bool {
        let prefix = format!("{title}.");
        let mut titles = self.grid.titles();
        self.grid.is_of_objects() && titles.any(|(_, other)| other.starts_with(&prefix))
    }

    /// A key of JSON is kept as it is spelled, and without its parents where it is the only one.
    fn input_key(&self, title: &str) -> String {
        let is_separator = |c| matches!(c, '.' | '[' | ']');
        if !self.grid.is_of_objects() {
            return normalized(&title.replace(is_separator, " "));
        }
        let last_key = title.rsplit('.').next();
        let titles = self.grid.titles();
        let namesakes = titles.filter(|(_, other)| other.rsplit('.').next() == last_key);
        let name = last_key.filter(|key| !key.is_empty() && namesakes.count() == 1);
        name.unwrap_or(title).replace(is_separator, "_")
    }

    fn has_mapped_input(&self) -> bool {
        self.mapped.iter().any(|path| path[0] == "input")
    }

    /// In a sheet with no other input, a lone column of comments is what the tasks are about.
    fn fall_back_on_comments(&self, guessed: &mut [Assigned]) {
        let mut paths = guessed.iter().flat_map(|each| &each.path);
        let has_input = self.has_mapped_input() || paths.any(|path| path[0] == "input");
        if has_input || self.layout.purpose == Purpose::Labels {
            return;
        }
        let mut notes = guessed
            .iter_mut()
            .filter(|each| each.path == Err(Unread::Notes));
        if let (Some(only), None) = (notes.next(), notes.next()) {
            let key = self.input_key(self.grid.title(only.index));
            only.path = Ok(Claim::of_input(&key).path);
        }
    }
}

impl Claim {
    fn of_input(key: &str) -> Self {
        Self {
            path: vec!["input".to_owned(), key.to_owned()],
            grounds: Grounds::Stated,
        }
    }

    fn of_label(keys: &[impl AsRef<str>], grounds: Grounds) -> Self {
        let path = label_path(keys);
        Self { path, grounds }
    }
}

/// A conversation that was logged after the model had answered.
fn ends_with_a_reply(cell: &Cell) -> bool {
    let Held::Json(value) = &cell.held else {
        return false;
    };
    let last_turn = value.as_array().and_then(|turns| turns.last());
    last_turn.and_then(|turn| turn.get("role")) == Some(&Value::from("assistant"))
}
