//! Words how a schema fits a platform.

use repeval::suite::Fit;
use repeval_core::Word;
use repeval_report::{Document, Table};
use repeval_schema::{Support, rules_date};
use serde_json::{Value, json};

/// Which of a schema's features get a row.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Rows {
    All,
    NotEnforced,
}

pub(crate) fn describe(title: &str, fit: &Fit, rows: Rows, document: &mut Document) {
    let heading = format!(
        "{title} on {}, by the rules of {}: {}",
        fit.platform,
        rules_date(),
        tally(fit)
    );
    let shown: Vec<_> = fit
        .items
        .iter()
        .filter(|item| rows == Rows::All || item.support != Support::Enforced)
        .collect();
    if shown.is_empty() {
        document.paragraph(heading);
        return;
    }
    let mut table = Table::new(["support"]).texts(["where", "feature", "what to do"]);
    for item in shown {
        let texts = [place(&item.path), &item.feature, item.action()];
        table.row([item.support], texts.map(Into::into));
    }
    document.section(heading, table);
}

pub(crate) fn to_json(fit: &Fit) -> Value {
    json!({ "platform": fit.platform, "rules_date": rules_date(), "items": fit.items })
}

/// A place in a schema, by its path.
pub(crate) fn place(path: &str) -> &str {
    if path.is_empty() { "(root)" } else { path }
}

/// How many features have each kind of support.
fn tally(fit: &Fit) -> String {
    let mut parts = Vec::new();
    for support in Support::all() {
        let items = fit.items.iter().filter(|item| item.support == support);
        parts.push(format!("{} {support}", items.count()));
    }
    parts.join(", ")
}
