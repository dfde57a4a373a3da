//! Puts the challenges to one model, one call at a time.

use std::time::Duration;

use indexmap::IndexMap;
use jiff::Timestamp;
use repeval_core::{Message, Model, OutputMode, Part, Reply, Role, Word};
use repeval_provider::{Backoff, Fault, FaultKind, Request, Target};

use super::capabilities::{Evidence, Outcome, Probe, Sample, Tested};
use super::challenges::{self, Challenge, Keyword};
use super::reading::Reading;

const MODES: [OutputMode; 4] = [
    OutputMode::JsonSchema,
    OutputMode::JsonObject,
    OutputMode::StrictTool,
    OutputMode::PromptOnly,
];

pub struct Settings {
    pub samples: usize,
    pub keywords: bool,
    pub timeout: Duration,
    pub retries: u32,
}

struct Prober<'a> {
    model: &'a Model,
    target: &'a dyn Target,
    settings: &'a Settings,
    /// Those of the sample under way.
    calls: Vec<Evidence>,
    /// A fault that every further call would meet.
    stopped: Option<Fault>,
}

/// `on_result` hears of each mode and keyword as it is settled.
pub async fn probe(
    model: &Model,
    target: &dyn Target,
    settings: &Settings,
    on_result: &dyn Fn(&str, &Tested),
) -> Probe {
    let mut prober = Prober {
        model,
        target,
        settings,
        calls: Vec::new(),
        stopped: None,
    };
    let mut modes = IndexMap::new();
    for mode in MODES {
        let tested = prober.test_mode(mode).await;
        on_result(mode.as_str(), &tested);
        modes.insert(mode, tested);
    }
    let mut keywords = IndexMap::new();
    if settings.keywords {
        for keyword in Keyword::all() {
            let tested = prober.test_keyword(keyword).await;
            on_result(keyword.as_str(), &tested);
            keywords.insert(keyword.to_string(), tested);
        }
    }
    let stopped = prober.stopped;
    Probe {
        probed_at: Timestamp::from_second(Timestamp::now().as_second()).unwrap_or_default(),
        provider: model.provider,
        model: model.model.clone(),
        base_url: model.base_url.clone(),
        upstream: model.upstream.clone(),
        stream: model.stream,
        missing: stopped
            .as_ref()
            .is_some_and(|fault| fault.kind == FaultKind::UnknownModel),
        error: stopped.map(|fault| fault.message),
        modes,
        keywords,
        other: serde_json::Map::new(),
    }
}

impl Prober<'_> {
    async fn test_mode(&mut self, mode: OutputMode) -> Tested {
        if !self.model.dialect().modes.contains(&mode) {
            return Tested::lacking("such mode");
        }
        self.test(|sample| challenges::for_mode(mode, sample)).await
    }

    async fn test_keyword(&mut self, keyword: Keyword) -> Tested {
        if keyword == Keyword::WithTools && !self.model.dialect().has_tools {
            return Tested::lacking("tools");
        }
        self.test(|sample| challenges::for_keyword(keyword, sample))
            .await
    }

    async fn test(&mut self, challenge: impl Fn(usize) -> Challenge) -> Tested {
        let mut samples = Vec::new();
        while samples.len() < self.settings.samples && self.stopped.is_none() {
            let challenge = challenge(samples.len());
            let reading = self
                .sample(&challenge)
                .await
                .unwrap_or_else(Reading::of_fault);
            samples.push(Sample {
                outcome: reading.outcome,
                reason: reading.reason,
                calls: std::mem::take(&mut self.calls),
            });
        }
        Tested::from_samples(samples)
    }

    async fn sample(&mut self, challenge: &Challenge) -> Result<Reading, Fault> {
        let mut messages = vec![Message::text(Role::User, &challenge.prompt)];
        let mut reply = self.ask(challenge, challenge.mode, &messages).await?;
        if challenge.tool.is_some() {
            if reply.tool_calls.is_empty() {
                let control = self
                    .ask(challenge, OutputMode::PromptOnly, &messages)
                    .await?;
                return Ok(Reading::of_uncalled_tool(&control));
            }
            messages.extend(answer_tool_calls(reply));
            reply = self.ask(challenge, challenge.mode, &messages).await?;
        }
        let reading = Reading::of_reply(challenge, &reply);
        // This mode has no key to hide, so the model must be seen to write something else when it
        // is free to.
        if challenge.mode == OutputMode::JsonObject && reading.outcome == Outcome::Enforced {
            let control = self
                .ask(challenge, OutputMode::PromptOnly, &messages)
                .await?;
            if Reading::of_reply(challenge, &control).outcome != Outcome::Ignored {
                let reason = "the model does not write prose even without the mode";
                return Ok(Reading::new(Outcome::Unknown, reason));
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
        let body = self.target.encode(&Request {
            model: self.model,
            mode,
            schema: &challenge.schema,
            tools: challenge.tool.as_slice(),
            messages: messages.iter().collect(),
            sampling: &self.model.sampling(),
            occasion: None,
        });
        let mut backoff = Backoff::new(self.settings.retries, Duration::ZERO);
        loop {
            let fault = match self.call(&body).await {
                Ok(reply) => return Ok(reply),
                Err(fault) => fault,
            };
            let Some(wait) = backoff.next(&fault) else {
                if fault.kind.stops_the_model() || fault.kind == FaultKind::Unreachable {
                    self.stopped = Some(fault.clone());
                }
                return Err(fault);
            };
            tokio::time::sleep(wait).await;
        }
    }

    async fn call(&mut self, body: &str) -> Result<Reply, Fault> {
        let timeout = self.settings.timeout;
        let exchange = if self.model.stream {
            self.target.stream(body.to_owned(), timeout).await
        } else {
            self.target.send(body.to_owned(), timeout).await
        };
        let response = exchange.response.as_deref().map(String::from_utf8_lossy);
        self.calls.push(Evidence {
            request: body.to_owned(),
            http_status: exchange.http_status,
            response: response.map(String::from),
            cost_usd: exchange.cost(self.model),
        });
        exchange.reply
    }
}

/// The model's turn, and a result for each of its calls.
fn answer_tool_calls(reply: Reply) -> [Message; 2] {
    let results = reply.tool_calls.into_iter().map(|call| Part::ToolResult {
        call_id: call.id,
        name: call.name,
        content: "blue".into(),
        is_error: false,
    });
    let calls = Message {
        role: Role::Assistant,
        parts: reply.echo.into_iter().map(Part::Echo).collect(),
    };
    let results = Message {
        role: Role::Tool,
        parts: results.collect(),
    };
    [calls, results]
}
