//! Mistakes in the settings of graded scores, and in the operators on text.

use serde_json::json;

use super::{project, simulator};

#[test]
fn each_mistake_in_a_verifier_is_named_at_its_line() {
    let verifier = r"unlabelled = 'wrng'
vote = 'team'
extract = ['Answer: .+', '(?<=A)(b)', '(a{1000}){1000}']
[fields.'/tags']
key = '/sku'
similarity = 90
[[scores]]
name = 'f1'
value = 'outpt'
[[scores]]
name = 'two words'
value = '1'
[fields.'/note']
replace = { '' = 'a' }
strict_integers = 'yes'
[fields.'/more']
replace = { a = 1 }";
    let simulator = simulator();
    project(&simulator, verifier)
        .exits(2, "validate suite")
        .says("v.toml:2: `wrng` is not known here")
        .says("v.toml:3: `vote` must be a JSON pointer")
        .says("v.toml:4: the pattern `Answer: .+` has no group")
        .says("has a look-ahead or look-behind")
        .says("needs more than 2 MiB")
        .says("v.toml:6: `key` is the name of a field")
        .says("v.toml:7: `similarity` must be a fraction")
        .says("v.toml:9: `f1` is one of repeval's own metrics")
        .says("v.toml:10: the expression names `outpt`")
        .says("v.toml:12: `two words` cannot name a score")
        .says("v.toml:15: `replace` has pieces of text")
        .says("v.toml:16: `strict_integers` must be")
        .says(r#""-" = "" } (and on 1 more line)"#);
}

#[test]
fn settings_that_would_do_nothing_are_warned_of() {
    let verifier = "vote = '/more'
unlabelled = 'wrong'
tolerate = ['key_order']
[fields.'/tags']
key = 'sku'
[fields.'/note']
similarity = 0.9
replace = { '-' = '' }
strict_integers = true
[fields.'/more']
compare = 'ignore'";
    let simulator = simulator();
    project(&simulator, verifier)
        .ok("validate suite")
        .says("there is no `vote` on /more")
        .says("`key_order` cannot arise")
        .says("no label has a list of items with `sku`")
        .says("`similarity` does nothing for /note")
        .says("`replace` does nothing for /note")
        .says("`strict_integers` does nothing for /note")
        .never_says("`compare` does nothing");
}

#[test]
fn each_mistake_in_an_operator_is_named_at_its_place() {
    let labels = [
        json!({ "more": { "$regex": "(" } }),
        json!({ "more": { "$includes": [] } }),
        json!({ "tags": { "$not": { "$includes": "a" } } }),
        json!({ "more": { "$literal": { "$regex": "(" } } }),
    ];
    let tasks = labels.iter().enumerate();
    let simulator = simulator();
    project(&simulator, "")
        .write_lines(
            "suite/tasks.jsonl",
            tasks.map(|(id, label)| json!({ "id": id, "input": { "text": "" }, "expect": label })),
        )
        .exits(2, "validate suite")
        .says("tasks.jsonl:1: expect/more: the pattern `(` is not a regular expression: unclosed")
        .says("tasks.jsonl:2: expect/more: `$includes` takes a text or a list")
        .says("tasks.jsonl:3: `$includes` is for text, which the schema does not allow for /tags")
        .never_says("tasks.jsonl:4: expect");
}
