//! One call, as it happened, and what it cost.

use std::time::Duration;

use repeval_core::{CallResult, Model, Price, Reply, Usage, Usd};

use crate::application::read_stored;
use crate::batch::read_result;
use crate::{Fault, decode};

/// What a response that did not come by HTTP is read as having.
const STATUS_OF_SUCCESS: u16 = 200;

pub struct Exchange {
    pub http_status: Option<u16>,
    pub request_id: Option<String>,
    /// The raw body, with any key taken out.
    pub response: Option<Vec<u8>>,
    pub reply: Result<Reply, Fault>,
    /// `None` for a call in a batch.
    pub latency: Option<Duration>,
    /// How long a stream took to bring its first token.
    pub first_token: Option<Duration>,
    /// The end of what a program printed beside its answer.
    pub log: Option<String>,
}

impl Exchange {
    /// A call of which nothing came back.
    pub fn failed(fault: Fault) -> Self {
        Self {
            http_status: None,
            request_id: None,
            response: None,
            reply: Err(fault),
            latency: None,
            first_token: None,
            log: None,
        }
    }

    /// Reads again what `model` responded to a live call. An application's answer may name its `trial`.
    pub fn of_response(
        model: &Model,
        trial: &str,
        http_status: Option<u16>,
        response: Vec<u8>,
    ) -> Self {
        let status = http_status.unwrap_or(STATUS_OF_SUCCESS);
        let reply = match &model.application {
            Some(own) => read_stored(own, trial, status, &String::from_utf8_lossy(&response)),
            None => decode(model.dialect().api, status, &response),
        };
        Self {
            http_status,
            request_id: None,
            reply,
            log: None,
            response: Some(response),
            latency: None,
            first_token: None,
        }
    }

    /// Reads again a line of a batch's results. `None` if it is no result.
    pub fn of_batch_result(line: Vec<u8>) -> Option<Self> {
        read_result(line).map(|(_, exchange)| exchange)
    }

    /// What is stored of it.
    pub fn into_result(self, cost: Option<Usd>) -> CallResult {
        CallResult {
            http_status: self.http_status,
            request_id: self.request_id,
            response: self.response,
            reply: self.reply.map_err(|fault| fault.message),
            cost,
            latency_ms: self.latency.map(|latency| latency.as_millis() as u64),
            first_token_ms: self.first_token.map(|wait| wait.as_millis() as u64),
            log: self.log,
        }
    }

    /// The provider's figure, else the tokens at the model's price, else unknown.
    pub fn cost(&self, model: &Model) -> Option<Usd> {
        if let Some(reported) = self.reported_cost() {
            return Some(reported);
        }
        if let Some(usage) = self.usage()
            && let Some(price) = model.price_for(usage.input_tokens)
        {
            return Some(price.cost(usage));
        }
        let is_free_model = model.price == Some(Price::default());
        if is_free_model || !self.may_be_billed() {
            return Some(Usd::ZERO);
        }
        None
    }

    pub fn reported_cost(&self) -> Option<Usd> {
        match &self.reply {
            Ok(reply) => reply.reported_cost,
            Err(fault) => fault.reported_cost,
        }
    }

    fn usage(&self) -> Option<&Usage> {
        match &self.reply {
            Ok(reply) => reply.usage.as_ref(),
            Err(fault) => fault.usage.as_deref(),
        }
    }

    fn may_be_billed(&self) -> bool {
        match &self.reply {
            Ok(_) => true,
            Err(fault) => fault.may_be_billed,
        }
    }
}
