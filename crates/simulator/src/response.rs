//! What a script answers with: a status and a body, which may come late or never whole.

use std::io::{self, Write};
use std::time::Duration;

use serde_json::{Value, json};

use crate::request::{Header, Request};

/// The length that a stalled response promises. No test waits for that much padding.
const STALLED_BODY_BYTES: usize = 1024 * 1024;
const USUAL_HEAD_BYTES: usize = 200;

#[derive(Clone)]
pub struct Response {
    status: u16,
    headers: Vec<Header>,
    body: Vec<u8>,
    pub(crate) delay: Duration,
    /// How many of the last bytes are held back, and for how long.
    pub(crate) held_back: Option<(usize, Duration)>,
    pub(crate) delivery: Delivery,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Delivery {
    Whole,
    /// The connection closes before any answer.
    Dropped,
    /// The connection closes half way through the body.
    Cut,
    /// The body never ends, though whitespace keeps coming.
    Stalled,
}

impl Response {
    pub fn raw(status: u16, body: impl Into<Vec<u8>>) -> Self {
        Self {
            status,
            headers: Vec::new(),
            body: body.into(),
            delay: Duration::ZERO,
            held_back: None,
            delivery: Delivery::Whole,
        }
    }

    pub fn json(status: u16, body: &Value) -> Self {
        Self::raw(status, body.to_string())
    }

    /// An error in OpenAI's form.
    pub fn error(status: u16, message: &str) -> Self {
        let body = json!({ "error": { "message": message, "type": "simulated_error" } });
        Self::json(status, &body)
    }

    /// Closes the connection without an answer.
    pub fn dropped() -> Self {
        Self {
            delivery: Delivery::Dropped,
            ..Self::raw(200, "")
        }
    }

    /// Sends whitespace for ever, as a gateway does while it waits for its upstream.
    pub fn stalled() -> Self {
        Self::raw(200, "").never_ending()
    }

    /// Sends the body, and then whitespace for ever.
    pub fn never_ending(self) -> Self {
        Self {
            delivery: Delivery::Stalled,
            ..self
        }
    }

    /// Pauses before the last `bytes` of the body.
    pub fn holding_back(self, bytes: usize, pause: Duration) -> Self {
        Self {
            held_back: Some((bytes, pause)),
            ..self
        }
    }

    /// Closes the connection half way through the body.
    pub fn cut_short(self) -> Self {
        Self {
            delivery: Delivery::Cut,
            ..self
        }
    }

    pub fn after(self, delay: Duration) -> Self {
        Self { delay, ..self }
    }

    pub fn header(mut self, name: &str, value: &str) -> Self {
        self.headers.push(Header {
            name: name.to_owned(),
            value: value.to_owned(),
        });
        self
    }

    /// Sets one top-level field of a JSON body.
    pub fn with(mut self, field: &str, value: Value) -> Self {
        let mut body = self.json_body();
        body[field] = value;
        self.body = body.to_string().into();
        self
    }

    /// Its status and its body.
    pub fn into_json(self) -> (u16, Value) {
        (self.status, self.json_body())
    }

    /// The head, and as much of the body as is delivered.
    pub(crate) fn to_bytes(&self, request: &Request) -> io::Result<Vec<u8>> {
        let sent_body: &[u8] = match self.delivery {
            Delivery::Dropped => return Ok(Vec::new()),
            Delivery::Cut => &self.body[..self.body.len() / 2],
            Delivery::Whole if request.method == "HEAD" => &[],
            Delivery::Whole | Delivery::Stalled => &self.body,
        };
        let promised_length = match self.delivery {
            Delivery::Stalled => STALLED_BODY_BYTES,
            _ => self.body.len(),
        };
        let mut bytes = Vec::with_capacity(USUAL_HEAD_BYTES + sent_body.len());
        write!(bytes, "HTTP/1.1 {} Simulated\r\n", self.status)?;
        write!(bytes, "content-type: application/json\r\n")?;
        write!(bytes, "content-length: {promised_length}\r\n")?;
        for Header { name, value } in &self.headers {
            write!(bytes, "{name}: {value}\r\n")?;
        }
        bytes.extend_from_slice(b"\r\n");
        bytes.extend_from_slice(sent_body);
        Ok(bytes)
    }

    fn json_body(&self) -> Value {
        serde_json::from_slice(&self.body).unwrap_or_default()
    }
}
