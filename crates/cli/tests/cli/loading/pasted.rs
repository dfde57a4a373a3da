//! Characters that come with pasted text are named, but only where they break the syntax.

use crate::support::*;

const FALSE_SPACE: &str = "U+00A0 here only looks like a space";
const CURLY_QUOTE: &str = "U+201C here is a curly quote";
const ANY_CHARACTER: &str = "U+";

/// Validates a suite with this file, whose syntax must be found broken on this line.
#[track_caller]
fn broken_at(file: &str, line: usize, content: &str) -> Output {
    let project = Project::new(&always_right(), 1);
    if file == "tasks.yaml" {
        project.edit("suite/suite.toml", "tasks.jsonl", file);
    }
    project.write(&format!("suite/{file}"), content);
    project
        .exits(2, "validate suite")
        .says(&format!("{file}:{line}: this is not"))
}

#[test]
fn a_pasted_character_is_named_in_toml() {
    let second_line = |line: &str| broken_at("suite.toml", 2, &format!("format = 1\n{line}"));
    second_line("name\u{a0}= 'x'").says(FALSE_SPACE);
    second_line("name =\u{a0}'x'").says(FALSE_SPACE);
    second_line("name = 'x'\u{a0}").says(FALSE_SPACE);
    second_line("\u{a0} name = 'x'").says(FALSE_SPACE);
    second_line("name = “x”").says(CURLY_QUOTE);
    second_line("name = '“x”' y").never_says(ANY_CHARACTER);
    broken_at("suite.toml", 1, "format = 1\u{200b}").says("U+200B here is invisible");
}

#[test]
fn a_pasted_character_is_named_in_json() {
    let task = |line| broken_at("tasks.jsonl", 1, line);
    task(r#"{"id": "é", "input": “x”}"#).says(CURLY_QUOTE);
    task(r#"[{"id": "é", "input": “x”}]"#).says(CURLY_QUOTE);
    task(r#"{"id": "a", "input": "“x”",}"#).never_says(ANY_CHARACTER);
    broken_at("schema.json", 2, "{\n\u{a0} \"type\": \"object\"}").says(FALSE_SPACE);
}

#[test]
fn a_pasted_character_is_named_in_yaml() {
    let after_a_key = "
        - id:\u{a0}a
          input: x";
    broken_at("tasks.yaml", 1, &unindent(after_a_key)).says(FALSE_SPACE);

    let as_indentation = "
        - id: a
        \u{a0} input: x";
    broken_at("tasks.yaml", 2, &unindent(as_indentation)).says(FALSE_SPACE);

    let harmless = "
        - id: a\u{a0}b
          input: x: y";
    broken_at("tasks.yaml", 2, &unindent(harmless)).never_says(ANY_CHARACTER);
}
