//! The style sheets and the scripts, joined so that a page is one file.

const STYLES: [&str; 4] = [
    include_str!("style/base.css"),
    include_str!("style/tables.css"),
    include_str!("style/plots.css"),
    include_str!("style/trials.css"),
];

/// Every page has it.
pub(super) const THEME_SCRIPT: &str = include_str!("script/theme.js");

/// Each stands after those that it imports. They share one scope, so no two may use one name.
const EXPLORER_MODULES: [&str; 14] = [
    include_str!("script/data.js"),
    include_str!("script/dom.js"),
    include_str!("script/address.js"),
    include_str!("script/search.js"),
    include_str!("script/filters.js"),
    include_str!("script/verdicts.js"),
    include_str!("script/tasks.js"),
    include_str!("script/grid.js"),
    include_str!("script/list.js"),
    include_str!("script/detail.js"),
    include_str!("script/repeats.js"),
    include_str!("script/dialog.js"),
    include_str!("script/navigation.js"),
    include_str!("script/main.js"),
];

pub(super) fn style() -> String {
    STYLES.concat()
}

/// The modules as one, without their imports of each other.
pub(super) fn explorer_script() -> String {
    let mut script = String::new();
    let mut is_in_import = false;
    for line in EXPLORER_MODULES.iter().flat_map(|module| module.lines()) {
        if is_in_import || line.starts_with("import ") {
            is_in_import = !line.ends_with(';');
        } else {
            script.extend([line, "\n"]);
        }
    }
    script
}
