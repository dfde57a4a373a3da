//! Sets that are too long to have every pair weighed.
//!
//! The scorer gives up after about a million steps, so a verdict on thousands of items shows that
//! the work did not grow with their square.

use proptest::prelude::*;
use repeval_core::Compare;
use serde_json::{Value, json};

use crate::support::{Setting, verdicts};

const LENGTH: usize = 2000;

fn set_of(labels: impl IntoIterator<Item = Value>) -> Setting {
    Setting::any()
        .expecting(labels.into_iter().collect())
        .compare("", Compare::Set)
}

fn within(setting: Setting, tolerance: &str) -> Setting {
    setting.field("/*", |check| check.tolerance = tolerance.parse().ok())
}

fn backwards(item: impl Fn(usize) -> Value) -> Value {
    (0..LENGTH).rev().map(item).collect()
}

#[test]
fn whole_matches_are_found_however_values_are_compared() {
    let labelled = |label: fn(usize) -> Value| set_of((0..LENGTH).map(label));
    labelled(|n| json!(n % 2)).finds(backwards(|n| json!(n % 2)), "");
    labelled(|n| json!(format!("Item {n}.")))
        .compare("/*", Compare::Normalized)
        .finds(backwards(|n| json!(format!("ITEM {n}"))), "");
    within(labelled(|n| json!(n)), "30").finds(backwards(|n| json!(n + 29)), "");
    labelled(|n| json!({ "x": n % 50, "y": { "$any": [n / 50, null] }, "z": { "$absent": true } }))
        .finds(
            backwards(|n| json!({ "x": n % 50, "y": n / 50, "more": n })),
            "",
        );
    labelled(|n| json!({ "$contains": ["all", n] })).finds(backwards(|n| json!([n, "all"])), "");

    let wanted: Vec<_> = (0..LENGTH).step_by(2).collect();
    let some = Setting::any().expecting(json!({ "$contains": wanted }));
    some.finds(backwards(|n| json!(n)), "");
}

#[test]
fn a_label_moves_aside_for_one_that_has_no_other_item() {
    let loose = (0..LENGTH / 2).map(|_| json!({ "a": 1 }));
    let strict = (0..LENGTH / 2).map(|_| json!({ "a": 1, "b": 1 }));
    set_of(loose.chain(strict)).finds(backwards(|n| json!({ "a": 1, "b": n % 2 })), "");
}

#[test]
fn wrong_items_are_the_models_failure_and_are_counted_by_field() {
    let setting = set_of((0..LENGTH).map(|n| json!({ "kind": "nut", "id": n, "count": 1 })));
    let score = setting.score(backwards(
        |n| json!({ "kind": "nut", "id": n, "count": n % 4 }),
    ));
    assert_eq!(verdicts(&score), "pass fail n/a");
    assert_eq!(score.fields["/*/id"].right as usize, LENGTH);
    assert_eq!(score.fields["/*/count"].right as usize, LENGTH / 4);

    let unrelated = setting.score(backwards(|n| json!(n)));
    assert_eq!(verdicts(&unrelated), "pass fail n/a");
}

#[test]
fn a_list_that_needs_too_many_steps_is_not_the_models_failure() {
    let item = |n: usize| json!({ n.to_string(): true });
    let score = set_of((0..LENGTH).map(item)).finds(backwards(item), "verifier_error");
    assert_eq!(verdicts(&score), "pass unscored n/a");
}

proptest! {
    #![proptest_config(ProptestConfig::with_cases(40))]

    /// Each label has an item of its own, which other labels match too.
    #[test]
    fn a_whole_pairing_is_found_wherever_there_is_one(
        points in prop::collection::vec([-4..4, -4..4, -1..2, -1..2, 0..9], 25..50),
    ) {
        let labels = points.iter().map(|[x, y, _, _, other]| match other % 3 {
            0 => json!({ "x": x }),
            1 => json!({ "x": { "$any": [other, x] }, "y": y }),
            _ => json!({ "y": y, "x": x }),
        });
        let moved = |[x, y, dx, dy, _]: &[i32; 5]| json!({ "x": x + dx, "y": y + dy });
        let items = points.iter().rev().map(moved);
        within(set_of(labels), "1").finds(items.collect::<Value>(), "");
    }
}
