//! Reads a batch's results, one line for each call, as they arrive.

use reqwest::{Response, Url};
use serde_json::Value;

use super::connection::Connection;
use crate::http::MAX_BODY_BYTES;
use crate::recorded::stated_status;
use crate::secrets::BodyKind;
use crate::wire::fields::text;
use crate::wire::lenient;
use crate::{Exchange, Fault, recognize};

/// A file of results that the provider holds.
pub struct ResultFile {
    pub(super) url: Url,
}

/// A file of results that is being read.
pub struct Results<'a> {
    connection: Connection<'a>,
    response: Response,
    /// What has arrived beyond the last line that was taken.
    unread: Vec<u8>,
}

impl<'a> Results<'a> {
    pub(super) async fn open(connection: Connection<'a>, file: &ResultFile) -> Result<Self, Fault> {
        let response = connection.get(file.url.clone()).await?;
        Ok(Self {
            connection,
            response,
            unread: Vec::new(),
        })
    }

    /// The next result, with its `custom_id`. A line that is no result is passed over, and its
    /// call is then missing.
    pub async fn next(&mut self) -> Result<Option<(String, Exchange)>, Fault> {
        while let Some(line) = self.next_line().await? {
            let line = self.connection.redactor().bytes(line, BodyKind::Reply);
            if let Some(result) = read_result(line) {
                return Ok(Some(result));
            }
        }
        Ok(None)
    }

    async fn next_line(&mut self) -> Result<Option<Vec<u8>>, Fault> {
        let mut searched = 0;
        loop {
            if let Some(end) = self.line_end(searched) {
                let mut line: Vec<u8> = self.unread.drain(..=end).collect();
                line.pop();
                return Ok(Some(line));
            }
            searched = self.unread.len();
            let has_more = self
                .connection
                .read_chunk(&mut self.response, &mut self.unread)
                .await?;
            if !has_more {
                break;
            }
        }
        if self.unread.is_empty() {
            return Ok(None);
        }
        Ok(Some(std::mem::take(&mut self.unread)))
    }

    /// The index of the byte that ends the first line. There is none before `searched`.
    fn line_end(&self, searched: usize) -> Option<usize> {
        let new_bytes = &self.unread[searched..];
        if let Some(offset) = new_bytes.iter().position(|byte| *byte == b'\n') {
            return Some(searched + offset);
        }
        // A line over the cap is cut where it stands, so that memory stays bounded.
        if self.unread.len() > MAX_BODY_BYTES {
            return Some(self.unread.len() - 1);
        }
        None
    }
}

pub(crate) fn read_result(line: Vec<u8>) -> Option<(String, Exchange)> {
    let result = lenient::parse(&String::from_utf8_lossy(&line)).ok()?;
    let custom_id = text(&result["custom_id"])?;
    let mut reply = recognize(&result)?.reply;
    if !was_run(&result) {
        reply = reply.map_err(Fault::unbilled);
    }
    let exchange = Exchange {
        http_status: stated_status(&result),
        request_id: text(&result["response"]["request_id"]),
        response: Some(line),
        reply,
        latency: None,
        first_token: None,
        log: None,
    };
    Some((custom_id, exchange))
}

/// Whether the call reached the model, by OpenAI's sign or by Anthropic's.
fn was_run(result: &Value) -> bool {
    result["response"].is_object() || result["result"]["type"] == "succeeded"
}
