//! The results of batch APIs. These lines are written to the vendors' formats, not by the vendors.

use serde_json::{Value, json};

use super::{import, refused, trials};
use crate::support::*;

fn openai(id: &str, model: &str) -> Value {
    let choice = json!({ "message": { "content": "4" }, "finish_reason": "stop" });
    let usage = json!({ "prompt_tokens": 9, "completion_tokens": 1 });
    let body = json!({ "model": model, "choices": [choice], "usage": usage });
    json!({ "custom_id": id, "response": { "status_code": 200, "body": body }, "error": null })
}

fn expired(id: &str) -> Value {
    let error = json!({ "code": "batch_expired", "message": "too late" });
    json!({ "custom_id": id, "response": null, "error": error })
}

#[test]
fn a_failed_request_counts_against_the_model_of_the_others() {
    let message = json!({
        "model": "m",
        "content": [{ "type": "text", "text": "4" }],
        "stop_reason": "end_turn",
        "usage": { "input_tokens": 9, "output_tokens": 1 },
    });
    let anthropic = [
        json!({ "custom_id": "b", "result": { "type": "expired" } }),
        json!({ "custom_id": "a", "result": { "type": "succeeded", "message": message } }),
    ];
    let response = json!({
        "modelVersion": "m",
        "candidates": [{ "content": { "parts": [{ "text": "4" }] }, "finishReason": "STOP" }],
        "usageMetadata": { "promptTokenCount": 9, "candidatesTokenCount": 1 },
    });
    let gemini = [
        json!({ "key": "b", "error": { "code": 3, "message": "invalid" } }),
        json!({ "key": "a", "response": response }),
    ];

    let project = Project::empty();
    project.write_lines(
        "tasks.jsonl",
        ["a", "b"].map(|id| json!({ "id": id, "expect": 4 })),
    );
    for mut lines in [[expired("b"), openai("a", "m")], anthropic, gemini] {
        // Either kind of line may come first.
        for _ in 0..2 {
            lines.reverse();
            project.write_lines("batch.jsonl", lines.clone());
            import(&project, "batch.jsonl --tasks tasks.jsonl");
            assert_eq!(
                fields(&project.trial("a"), "model success input_tokens"),
                "m true 9"
            );
            assert_eq!(fields(&project.trial("b"), "model status"), "m error");
        }
    }
    refused(&project, "batch.jsonl --scorer match").says("is a log that has scorers");
}

#[test]
fn a_model_that_cannot_be_known_is_not_guessed() {
    let project = Project::empty();
    project.write_lines(
        "mixed.jsonl",
        [openai("a", "m"), openai("b", "n"), expired("c")],
    );
    import(&project, "mixed.jsonl").prints("The model of 1 request is not stated");
    assert_eq!(trials(&project, "model"), ["m", "n", "mixed"]);
}
