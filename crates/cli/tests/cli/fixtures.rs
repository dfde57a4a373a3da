//! Testing a contract before paying: fixtures, the generated matrix, and warnings.

use serde_json::json;

use crate::support::*;

const BRANCHES: &str = "format = 1\n[[decisions]]\nname = 'refuse'\nwhen = 'output.team == \"sales\"'\nnull = ['/about']\n\
                        [[decisions]]\nname = 'answer'\nwhen = 'true'\n\
                        [[rules]]\nname = 'rare'\nwhen = 'output.team == \"sales\"'\nassert = 'true'\n";

#[test]
fn a_fixture_that_does_not_hold_fails_validate_and_keeps_a_run_from_paying() {
    let simulator = always_right();
    let project = Project::new(&simulator, 1);
    project.manifest(
        "",
        &format!("fixtures = 'f.jsonl'\n{}", model("m", &simulator, "")),
    );
    project.write_lines(
        "suite/f.jsonl",
        [
            json!({ "id": "holds", "task": "t0", "replies": [WRONG], "verdicts": { "structure": "pass", "semantics": "fail" }, "causes": ["wrong_value"] }),
            json!({ "id": "verdict", "task": "t0", "replies": [{ "team": "Billing" }], "verdicts": { "structure": "pass" } }),
            json!({ "id": "cause", "task": "t0", "replies": ["no"], "causes": ["empty"] }),
        ],
    );
    let output = project
        .exits(1, "validate suite")
        .prints("1 of 3 hold")
        .says("f.jsonl:2: the fixture `verdict` does not hold: structure should be `pass`");
    output
        .says("found enum_case at /team")
        .says("found not_json")
        .says("did not find empty");
    project.exits(2, RUN).says("does not hold");
    assert_eq!(simulator.count(), 0);
    project
        .write_lines(
            "suite/f.jsonl",
            [json!({ "id": "idle", "replies": [RIGHT] })],
        )
        .exits(2, "validate suite")
        .says("asserts nothing");
}

#[test]
fn validate_names_what_no_fixture_covers_and_what_the_schema_does_not_force() {
    let project = Project::new(&always_right(), 1);
    project
        .write("suite/v.toml", BRANCHES)
        .manifest("verifier = 'v.toml'", "fixtures = 'f.jsonl'");
    project.write_lines("suite/tasks.jsonl", [json!({ "id": "a", "input": { "text": "" }, "decision": "answer", "expect": { "about": null, "team": { "$any": ["billing", "legal"] } } })]);
    project.write_lines(
        "suite/f.jsonl",
        [json!({ "id": "x", "replies": [RIGHT], "verdicts": { "decision": "pass" } })],
    );
    let output = project
        .ok("validate suite")
        .says("covers the branch `refuse`")
        .says("covers the rule `rare`");
    output
        .says("does not force the null and empty fields of the branch `refuse`")
        .says("no way to say \"not stated\"")
        .says("\"legal\" is not one of");

    let branch = |team, about| json!({ "type": "object", "properties": { "team": { "const": team }, "about": { "type": about } }, "required": ["team", "about"] });
    project.write(
        "suite/schema.json",
        json!({ "anyOf": [branch("billing", "string"), branch("sales", "null")] }).to_string(),
    );
    assert!(
        !project
            .ok("validate suite")
            .stderr
            .contains("does not force")
    );
}

#[test]
fn the_generated_matrix_has_each_kind_of_fault_and_holds_as_fixtures() {
    let project = Project::new(&always_right(), 0);
    let line = json!({ "type": "object", "required": ["count"], "properties": { "count": { "type": "integer", "minimum": 1, "exclusiveMaximum": 10 } } });
    let schema = json!({
        "type": "object", "additionalProperties": false, "required": ["id", "day", "unit", "lines"], "$defs": { "line": line },
        "properties": {
            "id": { "type": "string", "pattern": "^INV-[0-9]{4}$" },
            "day": { "type": "string", "format": "date" },
            "unit": { "enum": ["EUR", "USD"] },
            "lines": { "type": "array", "minItems": 1, "maxItems": 2, "items": { "$ref": "#/$defs/line" } },
            "total": { "type": ["number", "null"], "minimum": 0, "multipleOf": 0.01 },
            "name": { "type": "string", "maxLength": 3 },
        },
    });
    project
        .write("suite/schema.json", schema.to_string())
        .write("suite/tasks.jsonl", r#"{"id": "a", "input": {"text": ""}}"#);
    let output = project
        .ok("schema fixtures suite/schema.json")
        .says("unknown-field:/lines/0");
    let rows: Vec<_> = output
        .lines()
        .iter()
        .map(|row| fields(row, "id causes"))
        .collect();
    for row in [
        "least-valid []",
        "fullest-valid []",
        r#"missing-field:/day ["missing_field"]"#,
        r#"wrong-type:/lines ["wrong_type"]"#,
        r#"unknown-field ["extra_field"]"#,
        r#"bad-format:/day ["format"]"#,
        r#"bad-pattern:/id ["pattern"]"#,
        "enum-value-EUR:/unit []",
        "enum-value-USD:/unit []",
        r#"enum-case-USD:/unit ["enum_case"]"#,
        r#"enum-padded-USD:/unit ["enum_value"]"#,
        r#"numeric-string:/total ["wrong_type"]"#,
        r#"string-NaN:/total ["wrong_type"]"#,
        r#"excess-precision:/total ["bound"]"#,
        "null:/total []",
        "at-exclusiveMaximum:/lines/0/count []",
        r#"beyond-exclusiveMaximum:/lines/0/count ["bound"]"#,
        r#"beyond-minimum:/total ["bound"]"#,
        r#"beyond-maxItems:/lines ["bound"]"#,
        r#"beyond-maxLength:/name ["bound"]"#,
    ] {
        assert!(
            rows.iter().any(|found| found == row),
            "{row} is not among {rows:#?}"
        );
    }
    project
        .write("suite/f.jsonl", output.stdout)
        .manifest("", "fixtures = 'f.jsonl'")
        .ok("validate suite")
        .prints(&format!("{0} of {0} hold", rows.len()));
}

#[test]
fn the_matrix_of_a_recursive_schema_is_small_and_has_every_branch() {
    let pair = |op: &str| {
        let properties =
            json!({ "op": { "const": op }, "a": { "$ref": "#" }, "b": { "$ref": "#" } });
        json!({ "type": "object", "properties": properties, "required": ["op", "a", "b"] })
    };
    let project = Project::empty();
    project.write(
        "s.json",
        json!({ "anyOf": [pair("add"), pair("mul"), { "type": "integer" }] }).to_string(),
    );
    let matrix = project
        .ok("schema fixtures s.json")
        .prints("enum-value-add:/op")
        .prints("enum-value-mul:/op");
    assert!(matrix.prints("numeric-string").stdout.len() < 100_000);
}
