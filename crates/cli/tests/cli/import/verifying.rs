//! `verify` and `unpack`, on a run that has no suite.

use super::*;

#[test]
fn an_import_is_judged_afresh_and_says_what_only_its_files_could_show() {
    let message = json!({ "role": "assistant", "content": WRONG });
    let choices = json!([{ "message": message, "finish_reason": "stop" }]);
    let response = json!({ "object": "chat.completion", "choices": choices });
    let project = with_replies([
        routed("twice", team("sales")),
        routed("twice", team("billing")),
        json!({ "id": "whole", "response": response, "expect": team("billing") }),
        json!({ "id": "verdict", "success": false }),
        json!({ "id": "failed", "error": "HTTP 500" }),
    ]);
    project.ok(&format!("{IMPORT} --schema schema.json"));
    project
        .ok("verify run.db")
        .prints("as far as it can be checked")
        .prints("of which the run holds only the hashes");

    let imported = project.read_bytes("run.db");
    for (sql, words) in [
        ("UPDATE score SET success = 1", "success is stored as `1`"),
        ("UPDATE imported SET verdict = 'pass'", "/verdict) under"),
        ("UPDATE call SET text = '{}' WHERE id = 1", "answer's hash"),
        (
            "UPDATE call SET response = CAST(replace(response, 'sales', 'billing') AS BLOB)",
            "text is stored as",
        ),
        ("UPDATE label SET expect = '{}'", "the labels' hash"),
        (
            "UPDATE task SET name = 'x' WHERE id = 0",
            "its id is stored",
        ),
        (
            "DELETE FROM trial WHERE repeat = 2",
            "some trial is missing",
        ),
        (
            "DELETE FROM trial WHERE position = 5",
            "tasks that it lacks",
        ),
    ] {
        project.write("run.db", &imported);
        let sql = format!("PRAGMA foreign_keys = OFF; {sql}");
        project.database().execute_batch(&sql).unwrap();
        project.exits(1, "verify run.db").prints(words);
    }

    project
        .exits(2, "unpack run.db again")
        .says("it has no suite")
        .says("replies.jsonl (SHA-256 ");
    assert!(!project.path("again").exists());
}
