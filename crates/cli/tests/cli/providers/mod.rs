//! Each wire protocol and dialect, over HTTP.

mod blame;
mod clouds;
mod list_prices;
mod payment;
mod streams;

use repeval_simulator::{Request, Response, Simulator};
use serde_json::{Value, json};

use crate::support::*;
use crate::tools::{DOCUMENTS, with_documents};

/// Where an API wants the parts of a request.
struct Api {
    provider: &'static str,
    path: &'static str,
    key_header: &'static str,
    schema_pointer: &'static str,
    tool_result_pointer: &'static str,
    anthropic_version: Option<&'static str>,
}

const APIS: [Api; 5] = [
    Api {
        provider: "openai",
        path: "/v1/chat/completions",
        key_header: "authorization",
        schema_pointer: "/response_format/json_schema/schema",
        tool_result_pointer: "/messages/3/content",
        anthropic_version: None,
    },
    Api {
        provider: "openai-responses",
        path: "/v1/responses",
        key_header: "authorization",
        schema_pointer: "/text/format/schema",
        tool_result_pointer: "/input/3/output",
        anthropic_version: None,
    },
    Api {
        provider: "anthropic",
        path: "/v1/messages",
        key_header: "x-api-key",
        schema_pointer: "/output_config/format/schema",
        tool_result_pointer: "/messages/2/content/0/content",
        anthropic_version: Some("2023-06-01"),
    },
    Api {
        provider: "gemini",
        path: "/v1/models/m-id:generateContent",
        key_header: "x-goog-api-key",
        schema_pointer: "/generationConfig/responseJsonSchema",
        tool_result_pointer: "/contents/2/parts/0/functionResponse/response/output",
        anthropic_version: None,
    },
    Api {
        provider: "bedrock",
        path: "/v1/model/m-id/converse",
        key_header: "authorization",
        schema_pointer: "/outputConfig/textFormat/structure/jsonSchema/schema",
        tool_result_pointer: "/messages/2/content/0/toolResult/content/0/text",
        anthropic_version: None,
    },
];

fn offers_the_answer_tool(request: &Request) -> bool {
    request.body.contains("submit_answer")
}

/// Fetches the document `b`, whose text is "plain", and then answers in the way that is asked for.
fn fetch_and_answer(request: &Request) -> Response {
    if !request.body.contains("plain") {
        request.call_tools(&[("fetch", json!({ "id": "b" }))])
    } else if offers_the_answer_tool(request) {
        request.call_tools(&[("submit_answer", json!({ "team": "billing" }))])
    } else {
        request.reply(RIGHT)
    }
}

#[test]
fn every_api_carries_a_conversation_with_tools_in_its_own_terms() {
    for api in APIS {
        let simulator = Simulator::start(fetch_and_answer);
        let model = model_of(api.provider, "m", &simulator, "api_key_env = 'KEY'");
        let rest = format!(
            "
            system = 'system.md'
            {DOCUMENTS}
            {model}
            [conditions.schema]
            output = 'json_schema'

            [conditions.tool]
            output = 'strict_tool'
            "
        );
        let project = with_documents(&simulator, 1);
        project
            .write("suite/system.md", "Be brief.")
            .write(".env", "KEY=canary-123")
            .manifest("", &rest);
        project.ok(RUN);
        let complete = "trials WHERE success AND executions = 1 AND input_tokens = 200";
        assert_eq!(project.count(complete), 2, "{}", api.provider);

        let requests = simulator.requests();
        let last = requests
            .iter()
            .rfind(|request| !offers_the_answer_tool(request))
            .unwrap();
        assert_eq!(last.path, api.path);
        assert!(last.header(api.key_header).unwrap().ends_with("canary-123"));
        assert_eq!(last.header("anthropic-version"), api.anthropic_version);

        let body = last.json();
        let schema = body.pointer(api.schema_pointer).unwrap();
        assert_eq!(repeval_core::json::plain(schema), SCHEMA);
        assert_eq!(body.pointer(api.tool_result_pointer).unwrap(), "plain");
        assert_eq!(
            last.body.contains("thoughtSignature"),
            api.provider == "gemini"
        );
    }
}

/// A run of one trial that made one call.
struct OneCall {
    project: Project,
    request: Request,
}

fn one_call(provider: &str, settings: &str, response: Response) -> OneCall {
    let simulator = Simulator::start(move |_| response.clone());
    let mut model = model_of(provider, "m", &simulator, settings);
    if provider == "azure" {
        // Its address is that of a resource, without a path.
        model = model.replace(&simulator.base_url(), &origin(&simulator));
    }
    let project = Project::new(&simulator, 1);
    project.manifest("", &model);
    project.ok(RUN);
    assert_eq!(simulator.count(), 1);
    let request = simulator.requests().remove(0);
    OneCall { project, request }
}

fn request_to(provider: &str, settings: &str) -> Request {
    one_call(provider, settings, right_chat_reply()).request
}

fn trial_answered_by(provider: &str, response: Response) -> Value {
    one_call(provider, "", response).project.trial("t0")
}

#[test]
fn each_dialect_caps_the_output_in_the_field_that_it_reads() {
    let body = |provider| request_to(provider, "max_output_tokens = 77").json();
    for provider in ["openai", "groq", "azure", "vllm"] {
        assert_eq!(body(provider)["max_completion_tokens"], 77, "{provider}");
    }
    for provider in [
        "openrouter",
        "ollama",
        "llamacpp",
        "nanogpt",
        "openai-compatible",
    ] {
        assert_eq!(body(provider)["max_tokens"], 77, "{provider}");
    }
}

#[test]
fn a_gateway_is_pinned_its_repair_and_cache_are_off_and_its_cost_is_taken() {
    let usage = json!({ "prompt_tokens": 1, "completion_tokens": 1, "cost": 7.75e-6 });
    let response = right_chat_reply()
        .with("provider", json!("Host"))
        .with("usage", usage);
    let OneCall { project, request } = one_call("openrouter", "upstream = 'host'", response);

    let body = request.json();
    assert_eq!(
        body["provider"],
        json!({ "only": ["host"], "allow_fallbacks": false, "require_parameters": true })
    );
    assert_eq!(
        body["plugins"],
        json!([{ "id": "response-healing", "enabled": false }])
    );
    assert_eq!(request.header("x-openrouter-cache"), Some("false"));
    assert_eq!(
        fields(&project.trial("t0"), "upstream cost_usd"),
        "Host 0.00000775"
    );
}

#[test]
fn a_gateways_cost_is_taken_only_in_dollars() {
    let trial_priced_in = |currency| {
        let pricing = json!({ "amount": 0.5, "currency": currency });
        trial_answered_by(
            "nanogpt",
            right_chat_reply().with("x_nanogpt_pricing", pricing),
        )
    };
    assert_eq!(trial_priced_in("USD")["cost_usd"], "0.5");
    assert_eq!(trial_priced_in("XNO")["cost_usd"], Value::Null);
}

#[test]
fn azure_has_its_two_forms_of_address() {
    assert_eq!(request_to("azure", "").path, "/openai/v1/chat/completions");
    assert_eq!(
        request_to("azure", "api_version = '2024-10-21'").path,
        "/openai/deployments/m-id/chat/completions?api-version=2024-10-21"
    );
}

#[track_caller]
fn assert_is_scored_as(cause: &str, error: Value) {
    let trial = trial_answered_by("groq", Response::json(400, &json!({ "error": error })));
    assert_eq!(trial["status"], "replied");
    assert_eq!(causes(&trial), [cause]);
}

#[test]
fn an_error_that_reports_the_models_output_is_scored_and_not_retried() {
    let failed = |text: &str| json!({ "code": "json_validate_failed", "failed_generation": text });
    assert_is_scored_as("not_json", failed("{\"team\":"));
    assert_is_scored_as("schema_other", failed(RIGHT));
    assert_is_scored_as(
        "truncated",
        failed("max completion tokens reached before a valid document"),
    );
    let blocked = json!({ "code": "content_filter", "message": "blocked" });
    assert_is_scored_as("content_filter", blocked);
}

#[test]
fn a_refusal_is_a_result_of_its_own() {
    let refusal = Response::chat(json!({ "content": null, "refusal": "No." }), "stop");
    let trial = trial_answered_by("openai", refusal);
    assert_eq!(
        fields(&trial, "status stop text structure stated_decision success"),
        "replied refusal No. unscored refuse false"
    );
}

#[test]
fn a_cut_off_is_a_result_that_says_where_the_tokens_went() {
    let usage = json!({
        "prompt_tokens": 9,
        "completion_tokens": 32,
        "completion_tokens_details": { "reasoning_tokens": 32 },
    });
    let cut_off = Response::chat(json!({ "content": "" }), "length").with("usage", usage);
    let trial = trial_answered_by("openai", cut_off);
    assert_eq!(
        fields(&trial["findings"][0], "cause message"),
        "truncated the reply was cut off after 32 tokens, 32 of them reasoning"
    );
}

#[test]
fn the_report_flags_a_model_or_upstream_that_changed() {
    let simulator = Simulator::start(|request| {
        right_chat_reply()
            .with("model", json!(format!("v{}", request.number)))
            .with("provider", json!(format!("h{}", request.number)))
    });
    Project::new(&simulator, 2)
        .ok(RUN)
        .prints("returned model id of m changed during the run: v0, v1")
        .prints("upstream of m changed");
}
