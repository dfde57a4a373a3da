//! A family's keys that say how its sheet or log is read.

use repeval_core::{ColumnMapping, SheetSettings};

use super::layers::Layers;
use crate::records::{Format, Records};
use crate::toml_items::Item;

pub(super) fn read(layers: &Layers<'_>) -> SheetSettings {
    let mut columns = Vec::new();
    for item in layers.get("columns").map(Item::entries).unwrap_or_default() {
        add_mappings(item.name.to_owned(), item, &mut columns);
    }
    SheetSettings {
        name: layers.get("sheet").and_then(Item::text),
        columns,
        blank: layers.get("blank").and_then(Item::word).unwrap_or_default(),
        skip_duplicates: layers.flag("skip_duplicates"),
    }
}

/// To TOML, `input.text = "Message"` is a table `input` with the key `text`.
fn add_mappings(key: String, item: Item<'_>, mappings: &mut Vec<ColumnMapping>) {
    if item.is_table() {
        for inner in item.entries() {
            add_mappings(format!("{key}.{}", inner.name), inner, mappings);
        }
        return;
    }
    let titles = if key == ColumnMapping::IGNORE && item.is_list() {
        item.list()
    } else {
        vec![item]
    };
    for column in titles.into_iter().filter_map(Item::text) {
        let key = key.clone();
        mappings.push(ColumnMapping { key, column });
    }
}

pub(super) fn warn_of_idle_keys(layers: &Layers<'_>, tasks: &Records) {
    let file = layers.get("tasks").and_then(|item| item.as_str());
    if let Some(item) = layers.get_own("sheet")
        && file.map(Format::of) != Some(Format::Workbook)
    {
        item.warn("`sheet` names a sheet of a workbook, which this family's tasks are not in");
    }
    if let Some(item) = layers.get_own("blank")
        && !tasks.is_table()
    {
        item.warn("`blank` is for the cells of a table, which this family's tasks are not in");
    }
}
