//! What must hold of the grades of any output, tried on generated ones.

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use repeval_core::{Compare, Unlabelled, ValueCounts, ValueGrades};
use serde_json::{Value, json};

use crate::support::Setting;

/// Few leaves and few keys, so that items often match in part, and pairings often tie.
fn value() -> impl Strategy<Value = Value> {
    let leaf = prop_oneof![Just(Value::Null), (0..3).prop_map(Value::from)];
    leaf.prop_recursive(2, 8, 3, |inner| {
        let list = vec(inner.clone(), 0..3).prop_map(Value::from);
        let key = prop::sample::select(&["a", "b", "c"][..]);
        let object = vec((key, inner), 0..4).prop_map(Value::from_iter);
        prop_oneof![1 => list, 4 => object]
    })
}

fn items() -> impl Strategy<Value = Vec<Value>> {
    vec(value(), 0..6)
}

/// Each way of pairing a list, and of taking unlabelled keys.
#[derive(Clone, Copy, Debug)]
struct Choices {
    is_set: bool,
    has_key: bool,
    is_strict: bool,
}

fn choices() -> impl Strategy<Value = Choices> {
    any::<[bool; 3]>().prop_map(|[is_set, has_key, is_strict]| Choices {
        is_set,
        has_key,
        is_strict,
    })
}

fn setting(label: &[Value], choices: Choices) -> Setting {
    let mut setting = Setting::any().expecting(json!(label)).field("", |check| {
        check.compare = choices.is_set.then_some(Compare::Set);
        check.key = choices.has_key.then(|| "a".into());
    });
    if choices.is_strict {
        setting.verifier.unlabelled = Unlabelled::Wrong;
    }
    setting
}

fn grade(label: &[Value], output: &[Value], choices: Choices) -> ValueGrades {
    let score = setting(label, choices).score(json!(output));
    score.grades.values.unwrap()
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 1000,
        max_global_rejects: 10_000,
        rng_seed: RngSeed::Fixed(7),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn a_label_scores_1_against_itself(label in items(), choices in choices()) {
        let grades = grade(&label, &label, choices);
        prop_assert_eq!(grades.field_accuracy, 1.0);
        prop_assert_eq!([grades.wanted, grades.given], [grades.right; 2]);
    }

    #[test]
    fn the_order_of_a_set_does_not_matter(
        (label, shuffled_label) in items().prop_flat_map(|l| (Just(l.clone()), Just(l).prop_shuffle())),
        (output, shuffled) in items().prop_flat_map(|l| (Just(l.clone()), Just(l).prop_shuffle())),
        choices in choices(),
    ) {
        let choices = Choices { is_set: true, ..choices };
        let grades = grade(&label, &output, choices);
        prop_assert_eq!(grades, grade(&shuffled_label, &shuffled, choices));
    }

    #[test]
    fn a_wrong_extra_item_never_raises_a_score(
        label in items(),
        mut output in items(),
        choices in choices(),
    ) {
        // An empty object in a label takes any object for right.
        prop_assume!(!label.contains(&json!({})));
        let before = grade(&label, &output, choices);
        output.push(json!({ "a": "in no label" }));
        let after = grade(&label, &output, choices);
        prop_assert!(after.field_accuracy <= before.field_accuracy);
        prop_assert!(after.right <= before.right);
        prop_assert!(after.given >= before.given);
    }

    #[test]
    fn the_fields_add_up_and_what_is_wanted_never_depends_on_the_reply(
        label in items(),
        output in items(),
        choices in choices(),
    ) {
        let setting = setting(&label, choices);
        let score = setting.score(json!(output));
        let grades = score.grades.values.unwrap();
        let mut sum = ValueCounts::default();
        for (_, counts) in score.grades.fields.each(&score.fields) {
            prop_assert_eq!(counts.given, counts.right + counts.wrong + counts.invented);
            sum += counts;
        }
        prop_assert_eq!(
            [sum.right, sum.wanted(), sum.given],
            [grades.right, grades.wanted, grades.given]
        );
        prop_assert_eq!(setting.score("").grades.values.unwrap().wanted, grades.wanted);
    }
}
