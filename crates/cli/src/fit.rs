//! Words how a schema fits a platform.

use repeval_core::{Platform, Word};
use repeval_report::{Block, Document, Table};
use repeval_schema::{Item, Support, rules_date};
use serde_json::{Value, json};

/// With `all`, also what is enforced.
pub(crate) fn describe(title: &str, items: &[Item], platform: Platform, all: bool, document: &mut Document) {
    let tally = Support::all()
        .map(|support| format!("{} {support}", items.iter().filter(|item| item.support == support).count()));
    let heading =
        format!("{title} on {platform}, by the rules of {}: {}", rules_date(), tally.collect::<Vec<_>>().join(", "));
    let mut table = Table::new(["support"]).texts(["where", "feature", "what to do"]);
    let shown: Vec<_> = items.iter().filter(|item| all || item.support != Support::Enforced).collect();
    for item in &shown {
        table.row(
            [item.support],
            [if item.path.is_empty() { "(root)" } else { &item.path }, &item.feature, item.action()].map(Into::into),
        );
    }
    if shown.is_empty() {
        document.push(Block::Paragraph(heading));
    } else {
        document.section(heading, table);
    }
}

pub(crate) fn to_json(items: &[Item], platform: Platform) -> Value {
    json!({ "platform": platform, "rules_date": rules_date(), "items": items })
}

pub(crate) fn is_refused(items: &[Item]) -> bool {
    items.iter().any(|item| item.support == Support::Refused)
}
