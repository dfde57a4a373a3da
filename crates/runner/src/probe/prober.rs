//! Puts the challenges to one model, and reads an outcome from each reply.

use std::time::Duration;

use repeval_core::{
    Message, Model, OutputMode, Part, Reply, Role, Schema, Stop, ToolSpec, Word, json,
};
use repeval_provider::{Fault, FaultKind, Request, Target};
use repeval_scorer::Contract;
use serde_json::json;

use super::capabilities::{Evidence, Sample};
use super::challenges::{self, Challenge, Keyword, TOOL};
use super::{Outcome, Probe, Tested};

const MODES: [OutputMode; 4] = [
    OutputMode::JsonSchema,
    OutputMode::JsonObject,
    OutputMode::StrictTool,
    OutputMode::PromptOnly,
];
const LONGEST_WAIT: Duration = Duration::from_secs(60);

pub struct Settings {
    pub samples: usize,
    pub keywords: bool,
    pub timeout: Duration,
    pub retries: u32,
}

/// Calls go one at a time. `on_result` hears of each mode and keyword as it is settled.
pub async fn probe(
    model: &Model,
    client: &dyn Target,
    settings: &Settings,
    on_result: &dyn Fn(&str, &Tested),
) -> Probe {
    let mut prober = Prober {
        model,
        client,
        settings,
        calls: Vec::new(),
        stopped: None,
    };
    let (dialect, mut modes, mut keywords) = (
        model.provider.dialect(),
        indexmap::IndexMap::new(),
        indexmap::IndexMap::new(),
    );
    let lacking = |what: &str| {
        let note = Some(format!("the API has no {what}, so nothing was sent"));
        Tested {
            outcome: Outcome::Rejected,
            disagreement: false,
            note,
            samples: Vec::new(),
        }
    };
    for mode in MODES {
        let tested = match dialect.modes.contains(&mode) {
            true => {
                prober
                    .test(|sample| challenges::for_mode(mode, sample))
                    .await
            }
            false => lacking("such mode"),
        };
        on_result(&mode.to_string(), &tested);
        modes.insert(mode, tested);
    }
    for keyword in Keyword::all().filter(|_| settings.keywords) {
        let tested = match keyword != Keyword::WithTools || dialect.has_tools {
            true => {
                prober
                    .test(|sample| challenges::for_keyword(keyword, sample))
                    .await
            }
            false => lacking("tools"),
        };
        on_result(keyword.as_str(), &tested);
        keywords.insert(keyword.to_string(), tested);
    }
    Probe {
        probed_at: jiff::Timestamp::from_second(jiff::Timestamp::now().as_second())
            .unwrap_or_default(),
        provider: model.provider,
        model: model.model.clone(),
        base_url: model.base_url.clone(),
        upstream: model.upstream.clone(),
        missing: prober
            .stopped
            .as_ref()
            .is_some_and(|fault| fault.kind == FaultKind::UnknownModel),
        error: prober.stopped.map(|fault| fault.message),
        modes,
        keywords,
        other: serde_json::Map::new(),
    }
}

struct Prober<'a> {
    model: &'a Model,
    client: &'a dyn Target,
    settings: &'a Settings,
    /// Those of the sample under way.
    calls: Vec<Evidence>,
    /// A fault that every further call would meet.
    stopped: Option<Fault>,
}

type Reading = (Outcome, String);

impl Prober<'_> {
    async fn test(&mut self, challenge: impl Fn(usize) -> Challenge) -> Tested {
        let mut samples = Vec::new();
        while samples.len() < self.settings.samples && self.stopped.is_none() {
            let (outcome, reason) =
                self.sample(&challenge(samples.len()))
                    .await
                    .unwrap_or_else(|fault| match fault.kind {
                        FaultKind::Rejected => (Outcome::Rejected, fault.message),
                        _ => (Outcome::Unknown, fault.message),
                    });
            samples.push(Sample {
                outcome,
                reason,
                calls: std::mem::take(&mut self.calls),
            });
        }
        Tested::from_samples(samples)
    }

    async fn sample(&mut self, challenge: &Challenge) -> Result<Reading, Fault> {
        let mut messages = vec![Message::text(Role::User, &challenge.prompt)];
        let mut reply = self.ask(challenge, challenge.mode, &messages).await?;
        if challenge.offers_tool {
            if reply.tool_calls.is_empty() {
                let control = self
                    .ask(challenge, OutputMode::PromptOnly, &messages)
                    .await?;
                return Ok(match control.tool_calls.is_empty() {
                    true => (
                        Outcome::Unknown,
                        "the model calls no tool, with or without a schema".to_owned(),
                    ),
                    false => (
                        Outcome::Failed,
                        "the model calls the tool only when no schema is sent".to_owned(),
                    ),
                });
            }
            let result = |call: repeval_core::ToolCall| Part::ToolResult {
                call_id: call.id,
                name: call.name,
                content: "blue".into(),
                is_error: false,
            };
            messages.push(Message {
                role: Role::Assistant,
                parts: reply.echo.into_iter().map(Part::Echo).collect(),
            });
            messages.push(Message {
                role: Role::Tool,
                parts: reply.tool_calls.into_iter().map(result).collect(),
            });
            reply = self.ask(challenge, challenge.mode, &messages).await?;
        }
        let reading = read(challenge, &reply);
        // This mode has no key to hide, so the model must be seen to write something else when it is free to.
        if challenge.mode == OutputMode::JsonObject && reading.0 == Outcome::Enforced {
            let control = self
                .ask(challenge, OutputMode::PromptOnly, &messages)
                .await?;
            if read(challenge, &control).0 != Outcome::Ignored {
                return Ok((
                    Outcome::Unknown,
                    "the model does not write prose even without the mode".to_owned(),
                ));
            }
        }
        Ok(reading)
    }

    async fn ask(
        &mut self,
        challenge: &Challenge,
        mode: OutputMode,
        messages: &[Message],
    ) -> Result<Reply, Fault> {
        let parameters = json!({ "type": "object", "properties": { "id": { "type": "string" } }, "required": ["id"], "additionalProperties": false });
        let tool = challenge.offers_tool.then(|| ToolSpec {
            name: TOOL.to_owned(),
            description: Some("Looks an id up.".to_owned()),
            parameters,
        });
        let (model, max_output_tokens) = (self.model, self.model.max_output_tokens);
        let request = Request {
            model,
            mode,
            schema: &challenge.schema,
            tools: tool.as_slice(),
            messages: messages.iter().collect(),
            max_output_tokens,
        }
        .encode();
        let mut tried = 0;
        loop {
            let exchange = self
                .client
                .send(request.clone(), self.settings.timeout)
                .await;
            let response = exchange
                .response
                .as_ref()
                .map(|body| String::from_utf8_lossy(body).into_owned());
            self.calls.push(Evidence {
                request: request.clone(),
                http_status: exchange.http_status,
                response,
                cost_usd: exchange.cost(model.price.as_ref()),
            });
            let fault = match exchange.reply {
                Ok(reply) => return Ok(reply),
                Err(fault) => fault,
            };
            let wait = fault
                .retry_after
                .unwrap_or(Duration::from_millis(500 << tried.min(6)));
            if !fault.kind.is_transient() || tried == self.settings.retries || wait > LONGEST_WAIT {
                let is_final = fault.kind.stops_the_model()
                    || fault.kind == FaultKind::Unreachable
                    || wait > LONGEST_WAIT;
                self.stopped = is_final.then(|| fault.clone());
                return Err(fault);
            }
            tokio::time::sleep(wait).await;
            tried += 1;
        }
    }
}

fn read(challenge: &Challenge, reply: &Reply) -> Reading {
    let (held, escaped) = match challenge.mode {
        OutputMode::PromptOnly => (Outcome::Followed, Outcome::NotFollowed),
        _ => (Outcome::Enforced, Outcome::Ignored),
    };
    let text = reply.answer(challenge.mode).trim();
    let contract = Contract::compile(Schema::new(challenge.schema.clone()).into())
        .expect("the challenges' schemas are valid");
    let (outcome, reason) = match json::parse(text) {
        _ if reply.malformed => (
            Outcome::Failed,
            "the provider reported that it could not hold the model to the schema",
        ),
        _ if matches!(reply.stop, Stop::Refusal | Stop::Filtered) => (
            Outcome::Unknown,
            "the provider refused or withheld the reply",
        ),
        _ if reply.stop == Stop::Truncated && (text.is_empty() || text.starts_with(['{', '<'])) => {
            (
                Outcome::Unknown,
                "the reply was cut off; raise --max-output-tokens",
            )
        }
        _ if text.is_empty() => (Outcome::Unknown, "the reply has no text"),
        _ if challenge.mode == OutputMode::StrictTool
            && reply.answer_calls(challenge.mode).next().is_none() =>
        {
            (escaped, "the tool was not called")
        }
        Err(_) => (escaped, "the reply is not JSON"),
        Ok(parsed) => match contract.findings(&parsed.value).first() {
            Some(finding) => {
                return (
                    escaped,
                    format!("the reply breaks the schema: {}", finding.cause),
                );
            }
            None => (held, ""),
        },
    };
    (outcome, reason.to_owned())
}
