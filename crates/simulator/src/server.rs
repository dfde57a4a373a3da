//! An HTTP server with a thread for each connection, so that a script may block, and break the protocol at will.

use std::io::{self, Read, Write};
use std::net::{SocketAddr, TcpListener, TcpStream};
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, PoisonError};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use serde_json::Value;

use crate::Response;
use crate::replies::Delivery;

#[derive(Clone, Debug)]
pub struct Request {
    /// From 0, in order of arrival.
    pub number: usize,
    pub arrived: Instant,
    pub method: String,
    pub path: String,
    pub body: String,
    headers: Vec<(String, String)>,
}

impl Request {
    pub fn header(&self, name: &str) -> Option<&str> {
        self.headers
            .iter()
            .find(|(known, _)| known.eq_ignore_ascii_case(name))
            .map(|(_, value)| value.as_str())
    }

    pub fn json(&self) -> Value {
        serde_json::from_str(&self.body).unwrap_or_default()
    }
}

/// Listens until it is dropped.
pub struct Simulator {
    address: SocketAddr,
    state: Arc<State>,
    listener: Option<JoinHandle<()>>,
}

struct State {
    script: Box<dyn Fn(&Request) -> Response + Send + Sync>,
    /// `None` in a benchmark, which would fill the memory.
    seen: Option<Mutex<Vec<Request>>>,
    count: AtomicUsize,
    in_flight: AtomicUsize,
    most_in_flight: AtomicUsize,
    is_closed: AtomicBool,
}

impl Simulator {
    /// On a free port, remembering every request.
    pub fn start(script: impl Fn(&Request) -> Response + Send + Sync + 'static) -> Self {
        Self::listen(0, true, script).expect("loopback has a free port")
    }

    pub fn listen(
        port: u16,
        remember: bool,
        script: impl Fn(&Request) -> Response + Send + Sync + 'static,
    ) -> io::Result<Self> {
        let listener = TcpListener::bind(("127.0.0.1", port))?;
        let state = Arc::new(State {
            script: Box::new(script),
            seen: remember.then(Mutex::default),
            count: 0.into(),
            in_flight: 0.into(),
            most_in_flight: 0.into(),
            is_closed: false.into(),
        });
        let (address, shared) = (listener.local_addr()?, state.clone());
        let listener = thread::spawn(move || {
            for stream in listener
                .incoming()
                .flatten()
                .take_while(|_| !shared.is_closed.load(Ordering::SeqCst))
            {
                let state = shared.clone();
                thread::spawn(move || state.serve(stream));
            }
        });
        Ok(Self {
            address,
            state,
            listener: Some(listener),
        })
    }

    pub fn port(&self) -> u16 {
        self.address.port()
    }

    /// Ends in `/v1`.
    pub fn base_url(&self) -> String {
        format!("http://{}/v1", self.address)
    }

    pub fn count(&self) -> usize {
        self.state.count.load(Ordering::SeqCst)
    }

    pub fn most_in_flight(&self) -> usize {
        self.state.most_in_flight.load(Ordering::SeqCst)
    }

    pub fn requests(&self) -> Vec<Request> {
        self.state
            .seen
            .iter()
            .flat_map(|seen| seen.lock().unwrap_or_else(PoisonError::into_inner).clone())
            .collect()
    }
}

impl Drop for Simulator {
    fn drop(&mut self) {
        self.state.is_closed.store(true, Ordering::SeqCst);
        // A connection wakes the listener, which then sees that it is closed.
        if let Some(listener) = self
            .listener
            .take()
            .filter(|_| TcpStream::connect(self.address).is_ok())
        {
            let _ = listener.join();
        }
    }
}

impl State {
    fn serve(&self, mut stream: TcpStream) -> io::Result<()> {
        stream.set_nodelay(true)?;
        let mut buffer = Vec::new();
        while let Some(mut request) = read_request(&mut stream, &mut buffer)?
            .filter(|_| !self.is_closed.load(Ordering::SeqCst))
        {
            let mut seen = self
                .seen
                .as_ref()
                .map(|seen| seen.lock().unwrap_or_else(PoisonError::into_inner));
            request.number = self.count.fetch_add(1, Ordering::SeqCst);
            seen.iter_mut().for_each(|seen| seen.push(request.clone()));
            drop(seen);
            self.most_in_flight.fetch_max(
                self.in_flight.fetch_add(1, Ordering::SeqCst) + 1,
                Ordering::SeqCst,
            );
            let response = (self.script)(&request);
            thread::sleep(response.delay);
            self.in_flight.fetch_sub(1, Ordering::SeqCst);
            self.write_response(&mut stream, &request, &response)?;
            if response.delivery != Delivery::Whole {
                break;
            }
        }
        Ok(())
    }

    fn write_response(
        &self,
        stream: &mut TcpStream,
        request: &Request,
        response: &Response,
    ) -> io::Result<()> {
        let (length, sent) = match response.delivery {
            Delivery::Dropped => return Ok(()),
            Delivery::Stalled => (1 << 20, 0),
            Delivery::Cut => (response.body.len(), response.body.len() / 2),
            Delivery::Whole => (
                response.body.len(),
                if request.method == "HEAD" {
                    0
                } else {
                    response.body.len()
                },
            ),
        };
        let mut bytes = Vec::with_capacity(sent + 200);
        write!(
            bytes,
            "HTTP/1.1 {} Simulated\r\ncontent-type: application/json\r\ncontent-length: {length}\r\n",
            response.status
        )?;
        for (name, value) in &response.headers {
            write!(bytes, "{name}: {value}\r\n")?;
        }
        bytes.extend_from_slice(b"\r\n");
        bytes.extend_from_slice(&response.body[..sent]);
        stream.write_all(&bytes)?;
        while response.delivery == Delivery::Stalled && !self.is_closed.load(Ordering::SeqCst) {
            thread::sleep(Duration::from_millis(20));
            stream.write_all(b"\n")?;
        }
        Ok(())
    }
}

/// `None` when the client has closed the connection.
fn read_request(stream: &mut TcpStream, buffer: &mut Vec<u8>) -> io::Result<Option<Request>> {
    let mut chunk = [0; 16 << 10];
    loop {
        let mut headers = [httparse::EMPTY_HEADER; 48];
        let mut parsed = httparse::Request::new(&mut headers);
        if let httparse::Status::Complete(start) = parsed.parse(buffer).map_err(io::Error::other)? {
            let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
            let mut request = Request {
                number: 0,
                arrived: Instant::now(),
                method: parsed.method.unwrap_or_default().to_owned(),
                path: parsed.path.unwrap_or_default().to_owned(),
                body: String::new(),
                headers: parsed
                    .headers
                    .iter()
                    .map(|header| (header.name.to_owned(), text(header.value)))
                    .collect(),
            };
            let end = start
                + request
                    .header("content-length")
                    .and_then(|length| length.parse().ok())
                    .unwrap_or(0);
            if buffer.len() >= end {
                request.body = text(&buffer[start..end]);
                buffer.drain(..end);
                return Ok(Some(request));
            }
        }
        match stream.read(&mut chunk)? {
            0 => return Ok(None),
            length => buffer.extend_from_slice(&chunk[..length]),
        }
    }
}
