//! Testing a contract before paying: fixtures, the generated matrix, and warnings.

use serde_json::{Value, json};

use crate::support::*;

const FIXTURES: &str = "fixtures = 'f.jsonl'\n";

#[test]
fn a_fixture_that_does_not_hold_fails_validate_and_keeps_a_run_from_paying() {
    let fixtures = [
        json!({
            "id": "holds",
            "task": "t0",
            "replies": [WRONG],
            "verdicts": { "structure": "pass", "semantics": "fail" },
            "causes": ["wrong_value"],
        }),
        json!({
            "id": "verdict",
            "task": "t0",
            "replies": [{ "team": "Billing" }],
            "verdicts": { "structure": "pass" },
        }),
        json!({ "id": "cause", "task": "t0", "replies": ["no"], "causes": ["empty"] }),
    ];
    let simulator = always_right();
    let project = Project::new(&simulator, 1);
    let model = model("m", &simulator, "");
    project
        .manifest("", &format!("{FIXTURES}{model}"))
        .write_lines("suite/f.jsonl", fixtures);

    project
        .exits(1, "validate suite")
        .prints("1 of 3 hold")
        .says("f.jsonl:2: the fixture `verdict` does not hold: structure should be `pass`")
        .says("found enum_case at /team")
        .says("found not_json")
        .says("did not find empty");
    project.exits(2, RUN).says("does not hold");
    assert_eq!(simulator.count(), 0);
}

#[test]
fn a_fixture_that_asserts_nothing_is_a_mistake() {
    let idle = json!({ "id": "idle", "replies": [RIGHT] });
    Project::new(&always_right(), 1)
        .manifest("", FIXTURES)
        .write_lines("suite/f.jsonl", [idle])
        .exits(2, "validate suite")
        .says("asserts nothing");
}

/// Its verifier has two branches and a rule, and its one fixture covers only the branch `answer`.
fn project_with_branches() -> Project {
    let verifier = r#"
        format = 1

        [[decisions]]
        name = 'refuse'
        when = 'output.team == "sales"'
        null = ['/about']

        [[decisions]]
        name = 'answer'
        when = 'true'

        [[rules]]
        name = 'rare'
        when = 'output.team == "sales"'
        assert = 'true'
    "#;
    let task = json!({
        "id": "a",
        "input": { "text": "" },
        "decision": "answer",
        "expect": { "about": null, "team": { "$any": ["billing", "legal"] } },
    });
    let fixture = json!({ "id": "x", "replies": [RIGHT], "verdicts": { "decision": "pass" } });
    let project = Project::new(&always_right(), 1);
    project
        .write_text("suite/v.toml", verifier)
        .manifest("verifier = 'v.toml'", FIXTURES)
        .write_lines("suite/tasks.jsonl", [task])
        .write_lines("suite/f.jsonl", [fixture]);
    project
}

#[test]
fn validate_names_what_no_fixture_covers_and_what_the_schema_cannot_say() {
    project_with_branches()
        .ok("validate suite")
        .says("covers the branch `refuse`")
        .says("covers the rule `rare`")
        .says("no way to say \"not stated\"")
        .says("\"legal\" is not one of");
}

#[test]
fn validate_names_a_branch_whose_shape_the_schema_does_not_force() {
    let project = project_with_branches();
    project
        .ok("validate suite")
        .says("does not force the null and empty fields of the branch `refuse`");

    let branch = |team, type_of_about| {
        json!({
            "type": "object",
            "properties": { "team": { "const": team }, "about": { "type": type_of_about } },
            "required": ["team", "about"],
        })
    };
    let forcing = json!({ "anyOf": [branch("billing", "string"), branch("sales", "null")] });
    project.write_json("suite/schema.json", &forcing);
    project.ok("validate suite").never_says("does not force");
}

fn invoice_schema() -> Value {
    let line = json!({
        "type": "object",
        "required": ["count"],
        "properties": { "count": { "type": "integer", "minimum": 1, "exclusiveMaximum": 10 } },
    });
    json!({
        "type": "object",
        "additionalProperties": false,
        "required": ["id", "day", "unit", "lines"],
        "$defs": { "line": line },
        "properties": {
            "id": { "type": "string", "pattern": "^INV-[0-9]{4}$" },
            "day": { "type": "string", "format": "date" },
            "unit": { "enum": ["EUR", "USD"] },
            "lines": {
                "type": "array",
                "minItems": 1,
                "maxItems": 2,
                "items": { "$ref": "#/$defs/line" },
            },
            "total": { "type": ["number", "null"], "minimum": 0, "multipleOf": 0.01 },
            "name": { "type": "string", "maxLength": 3 },
        },
    })
}

#[test]
fn the_generated_matrix_has_each_kind_of_fault_and_holds_as_fixtures() {
    let project = Project::new(&always_right(), 0);
    project
        .write_json("suite/schema.json", &invoice_schema())
        .write("suite/tasks.jsonl", r#"{"id": "a", "input": {"text": ""}}"#);
    let matrix = project
        .ok("schema fixtures suite/schema.json")
        .says("unknown-field:/lines/0");

    let rows = fields_of_each(&matrix.lines(), "id causes");
    for expected in [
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
        let is_there = rows.iter().any(|row| row == expected);
        assert!(is_there, "{expected} is not among {rows:#?}");
    }

    let count = rows.len();
    project
        .write("suite/f.jsonl", matrix.stdout)
        .manifest("", FIXTURES);
    project
        .ok("validate suite")
        .prints(&format!("{count} of {count} hold"));
}

#[test]
fn the_matrix_of_a_recursive_schema_is_small_and_has_every_branch() {
    let operation = |name: &str| {
        json!({
            "type": "object",
            "properties": { "op": { "const": name }, "a": { "$ref": "#" }, "b": { "$ref": "#" } },
            "required": ["op", "a", "b"],
        })
    };
    let schema = json!({ "anyOf": [operation("add"), operation("mul"), { "type": "integer" }] });
    let matrix = Project::empty()
        .write_json("s.json", &schema)
        .ok("schema fixtures s.json")
        .prints("enum-value-add:/op")
        .prints("enum-value-mul:/op")
        .prints("numeric-string");
    assert!(matrix.stdout.len() < 100_000);
}

#[test]
fn fixtures_never_replace_their_own_schema() {
    let project = Project::empty();
    project.write("s.json", SCHEMA);
    project.exits(2, "schema fixtures s.json -o s.json");
    assert_eq!(project.read("s.json"), SCHEMA);
}
