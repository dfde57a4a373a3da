//! Each wire protocol and dialect, over HTTP.

use repeval_simulator::{Response, Simulator};
use serde_json::{Value, json};

use crate::support::*;
use crate::tools::{DOCUMENTS, with_documents};

#[test]
fn every_api_carries_a_conversation_with_tools_in_its_own_terms() {
    for (provider, path, key_header, schema_at, result_at) in [
        (
            "openai",
            "/v1/chat/completions",
            "authorization",
            "/response_format/json_schema/schema",
            "/messages/3/content",
        ),
        (
            "openai-responses",
            "/v1/responses",
            "authorization",
            "/text/format/schema",
            "/input/3/output",
        ),
        (
            "anthropic",
            "/v1/messages",
            "x-api-key",
            "/output_config/format/schema",
            "/messages/2/content/0/content",
        ),
        (
            "gemini",
            "/v1/models/m-id:generateContent",
            "x-goog-api-key",
            "/generationConfig/responseJsonSchema",
            "/contents/2/parts/0/functionResponse/response/output",
        ),
    ] {
        let simulator = Simulator::start(|request| {
            match (
                request.body.contains("plain"),
                request.body.contains("submit_answer"),
            ) {
                (false, _) => request.call_tools(&[("fetch", json!({ "id": "b" }))]),
                (true, true) => {
                    request.call_tools(&[("submit_answer", json!({ "team": "billing" }))])
                }
                (true, false) => request.reply(RIGHT),
            }
        });
        let project = with_documents(&simulator, 1);
        let conditions = "[conditions.schema]\noutput = 'json_schema'\n[conditions.tool]\noutput = 'strict_tool'";
        let model = model_of(provider, "m", &simulator, "api_key_env = 'KEY'");
        project
            .write("suite/system.md", "Be brief.")
            .write(".env", "KEY=canary-123");
        project
            .manifest(
                "",
                &format!("system = 'system.md'\n{DOCUMENTS}{model}{conditions}"),
            )
            .ok(RUN);

        assert_eq!(
            project.count("trials WHERE success AND executions = 1 AND input_tokens = 200"),
            2,
            "{provider}"
        );
        let requests = simulator.requests();
        let last = requests
            .iter()
            .rfind(|request| !request.body.contains("submit_answer"))
            .unwrap();
        assert_eq!(
            (
                last.path.as_str(),
                last.header(key_header).unwrap().ends_with("canary-123")
            ),
            (path, true)
        );
        assert_eq!(last.json().pointer(schema_at).unwrap().to_string(), SCHEMA);
        assert_eq!(last.json().pointer(result_at).unwrap(), "plain");
        assert_eq!(last.body.contains("thoughtSignature"), provider == "gemini");
        assert_eq!(
            last.header("anthropic-version"),
            (provider == "anthropic").then_some("2023-06-01")
        );
    }
}

fn request_of(
    provider: &str,
    settings: &str,
    response: Response,
) -> (Project, repeval_simulator::Request) {
    let simulator = Simulator::start(move |_| response.clone());
    let project = Project::new(&simulator, 1);
    project
        .manifest(
            "",
            &model_of(provider, "m", &simulator, settings)
                .replace("/v1'", if provider == "azure" { "'" } else { "/v1'" }),
        )
        .ok(RUN);
    assert_eq!(simulator.count(), 1);
    (project, simulator.requests().remove(0))
}

fn right() -> Response {
    Response::chat(json!({ "role": "assistant", "content": RIGHT }), "stop")
}

#[test]
fn each_dialect_caps_the_output_in_the_field_that_it_reads() {
    for (providers, field) in [
        ("openai openrouter groq azure vllm", "max_completion_tokens"),
        ("ollama llamacpp nanogpt openai-compatible", "max_tokens"),
    ] {
        for provider in providers.split(' ') {
            assert_eq!(
                request_of(provider, "max_output_tokens = 77", right())
                    .1
                    .json()[field],
                77,
                "{provider}"
            );
        }
    }
}

#[test]
fn a_gateway_is_pinned_its_repair_and_cache_are_off_and_its_cost_is_taken() {
    let usage = json!({ "prompt_tokens": 1, "completion_tokens": 1, "cost": 7.75e-6 });
    let (project, request) = request_of(
        "openrouter",
        "upstream = 'host'",
        right().with("provider", json!("Host")).with("usage", usage),
    );
    assert_eq!(
        request.json()["provider"],
        json!({ "only": ["host"], "allow_fallbacks": false, "require_parameters": true })
    );
    assert_eq!(
        request.json()["plugins"],
        json!([{ "id": "response-healing", "enabled": false }])
    );
    assert_eq!(request.header("x-openrouter-cache"), Some("false"));
    assert_eq!(
        fields(&project.trial("t0"), "upstream cost_usd"),
        "Host 0.00000775"
    );
    for (currency, cost) in [("USD", json!("0.5")), ("XNO", Value::Null)] {
        let (project, _) = request_of(
            "nanogpt",
            "",
            right().with(
                "x_nanogpt_pricing",
                json!({ "amount": 0.5, "currency": currency }),
            ),
        );
        assert_eq!(project.trial("t0")["cost_usd"], cost);
    }
}

#[test]
fn azure_has_its_two_forms_of_address() {
    assert_eq!(
        request_of("azure", "", right()).1.path,
        "/openai/v1/chat/completions"
    );
    assert_eq!(
        request_of("azure", "api_version = '2024-10-21'", right())
            .1
            .path,
        "/openai/deployments/m-id/chat/completions?api-version=2024-10-21"
    );
}

#[test]
fn an_error_that_reports_the_models_output_is_scored_and_not_retried() {
    for (error, expected) in [
        (
            json!({ "code": "json_validate_failed", "failed_generation": "{\"team\":" }),
            "not_json",
        ),
        (
            json!({ "code": "json_validate_failed", "failed_generation": RIGHT }),
            "schema_other",
        ),
        (
            json!({ "code": "json_validate_failed", "failed_generation": "max completion tokens reached before a valid document" }),
            "truncated",
        ),
        (
            json!({ "code": "content_filter", "message": "blocked" }),
            "content_filter",
        ),
    ] {
        let trial = request_of("groq", "", Response::json(400, &json!({ "error": error })))
            .0
            .trial("t0");
        assert_eq!(
            (&trial["status"], causes(&trial)),
            (&json!("replied"), vec![expected])
        );
    }
}

#[test]
fn a_refusal_and_a_cut_off_are_results_of_their_own() {
    let (project, _) = request_of(
        "openai",
        "",
        Response::chat(json!({ "content": null, "refusal": "No." }), "stop"),
    );
    assert_eq!(
        fields(
            &project.trial("t0"),
            "status stop text structure stated_decision success"
        ),
        "replied refusal No. unscored refuse false"
    );
    let usage = json!({ "prompt_tokens": 9, "completion_tokens": 32, "completion_tokens_details": { "reasoning_tokens": 32 } });
    let (project, _) = request_of(
        "openai",
        "",
        Response::chat(json!({ "content": "" }), "length").with("usage", usage),
    );
    assert_eq!(
        fields(&project.trial("t0")["findings"][0], "cause message"),
        "truncated the reply was cut off after 32 tokens, 32 of them reasoning"
    );
}

#[test]
fn the_report_flags_a_model_or_upstream_that_changed() {
    let simulator = Simulator::start(|request| {
        right()
            .with("model", json!(format!("v{}", request.number)))
            .with("provider", json!(format!("h{}", request.number)))
    });
    Project::new(&simulator, 2)
        .ok(RUN)
        .prints("returned model id of m changed during the run: v0, v1")
        .prints("upstream of m changed");
}
