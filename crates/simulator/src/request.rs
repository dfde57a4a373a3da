//! A request, and how it is read from a connection.

use std::io::{self, Read};
use std::net::TcpStream;
use std::time::Instant;

use serde_json::Value;

const MAX_HEADERS: usize = 48;
const READ_BUFFER_BYTES: usize = 16 * 1024;

#[derive(Clone, Debug)]
pub struct Request {
    /// From 0, in order of arrival.
    pub number: usize,
    pub arrived: Instant,
    pub method: String,
    pub path: String,
    pub body: String,
    headers: Vec<Header>,
}

#[derive(Clone, Debug)]
pub(crate) struct Header {
    pub(crate) name: String,
    pub(crate) value: String,
}

impl Request {
    pub fn header(&self, name: &str) -> Option<&str> {
        self.headers
            .iter()
            .find(|header| header.name.eq_ignore_ascii_case(name))
            .map(|header| header.value.as_str())
    }

    /// The body, or null if it is not JSON.
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.body).unwrap_or_default()
    }

    /// The next request, not yet numbered. `None` when the client has closed the connection.
    ///
    /// `unread` keeps what has arrived beyond that request, for the next call.
    pub(crate) fn read(stream: &mut TcpStream, unread: &mut Vec<u8>) -> io::Result<Option<Self>> {
        let mut buffer = [0; READ_BUFFER_BYTES];
        loop {
            if let Some(request) = Self::take_from(unread)? {
                return Ok(Some(request));
            }
            let length = stream.read(&mut buffer)?;
            if length == 0 {
                return Ok(None);
            }
            unread.extend_from_slice(&buffer[..length]);
        }
    }

    /// Takes the first request out of `unread`, if the whole of it is there.
    fn take_from(unread: &mut Vec<u8>) -> io::Result<Option<Self>> {
        let mut headers = [httparse::EMPTY_HEADER; MAX_HEADERS];
        let mut head = httparse::Request::new(&mut headers);
        let status = head.parse(unread).map_err(io::Error::other)?;
        let httparse::Status::Complete(body_start) = status else {
            return Ok(None);
        };
        let mut request = Self::without_body(&head);
        let body_end = body_start + request.content_length();
        let Some(body) = unread.get(body_start..body_end) else {
            return Ok(None);
        };
        request.body = text(body);
        unread.drain(..body_end);
        Ok(Some(request))
    }

    fn without_body(head: &httparse::Request<'_, '_>) -> Self {
        let headers = head.headers.iter().map(|header| Header {
            name: header.name.to_owned(),
            value: text(header.value),
        });
        Self {
            number: 0,
            arrived: Instant::now(),
            method: head.method.unwrap_or_default().to_owned(),
            path: head.path.unwrap_or_default().to_owned(),
            body: String::new(),
            headers: headers.collect(),
        }
    }

    fn content_length(&self) -> usize {
        let stated = self.header("content-length");
        stated.and_then(|length| length.parse().ok()).unwrap_or(0)
    }
}

fn text(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes).into_owned()
}
