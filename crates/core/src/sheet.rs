//! How a team's own sheet or log is read as tasks. A run keeps it, to read that sheet's labels again.

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct SheetSettings {
    /// Of a workbook's sheet.
    pub name: Option<String>,
    /// Without any, each column is known by its title.
    pub columns: Vec<ColumnMapping>,
    pub blank: Blank,
    /// A row whose input an earlier row has is left out.
    pub skip_duplicates: bool,
}

/// Where one part of a task comes from.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct ColumnMapping {
    /// Such as `id`, `input.text` or `expect.team`, or else [`Self::IGNORE`].
    pub key: String,
    /// A title, or a dotted path into JSON.
    pub column: String,
}

word! {
    /// What an empty cell means in a column of labels.
    #[derive(Default)]
    pub enum Blank {
        #[default]
        Unjudged,
        Null,
    }
}

impl SheetSettings {
    pub fn is_unset(&self) -> bool {
        *self == Self::default()
    }
}

impl ColumnMapping {
    /// The key of a column that is not to be read.
    pub const IGNORE: &str = "ignore";

    pub fn is_ignored(&self) -> bool {
        self.key == Self::IGNORE
    }
}
