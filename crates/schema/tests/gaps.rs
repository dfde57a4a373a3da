//! What `gaps` cannot take at a glance, it still looks into or reports.

use repeval_schema::gaps;
use serde_json::{Value, json};

fn messages(sent: &Value, contract: &Value) -> Vec<String> {
    let gaps = gaps(sent, contract).into_iter();
    gaps.map(|gap| gap.message).collect()
}

#[test]
fn listed_values_are_tried_on_a_branch_that_needs_the_rest_of_its_schema() {
    let referring = json!({
        "not": { "$ref": "#/$defs/small" },
        "$defs": { "small": { "maximum": 1 } },
    });
    let of_draft_4 = json!({
        "$schema": "http://json-schema.org/draft-04/schema#",
        "items": { "minimum": 1, "exclusiveMinimum": true },
    });
    let listed = json!({ "enum": [1, 2] });
    let expected = ["1 is listed, but breaks the contract"];
    assert_eq!(messages(&listed, &referring), expected);
    assert_eq!(messages(&json!({ "items": listed }), &of_draft_4), expected);
}

#[test]
fn what_cannot_be_compared_is_a_gap() {
    let unresolved = json!({ "not": { "$ref": "#/nowhere" } });
    assert!(messages(&json!({ "const": 1 }), &unresolved)[0].contains("could not be tried"));

    let branches: Vec<_> = (0..40).map(|number| json!({ "const": number })).collect();
    let found = messages(&json!({ "anyOf": branches }), &json!({ "maximum": 35 }));
    assert!(found[0].contains("too many branches"));
}

#[test]
fn what_only_the_contract_demands_is_a_gap() {
    let number = json!({ "type": "integer", "maximum": 100 });
    let condition = json!({ "required": ["a"] });
    let list = json!({ "type": "array" });
    let pairs = [
        (
            &number,
            json!({ "$ref": "#/$defs/n", "maximum": 5, "$defs": { "n": number } }),
        ),
        (
            &json!({ "if": condition }),
            json!({ "if": condition, "then": { "required": ["b"] } }),
        ),
        (&list, json!({ "type": "array", "items": false })),
        (
            &json!({ "contains": number }),
            json!({ "contains": number, "minContains": 2 }),
        ),
    ];
    for (sent, contract) in pairs {
        assert_eq!(messages(sent, &contract).len(), 1, "{contract}");
        assert_eq!(messages(&contract, &contract).len(), 0, "{contract}");
    }
}
