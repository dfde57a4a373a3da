//! An HTTP server with a thread for each connection, so that a script may block, and break the
//! protocol at will.

use std::io::{self, Write};
use std::net::{SocketAddr, TcpListener, TcpStream};
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::thread::{self, JoinHandle};
use std::time::Duration;

use crate::response::Delivery;
use crate::{Request, Response};

const ANY_FREE_PORT: u16 = 0;
/// The time between two bytes of a stalled response.
const PADDING_INTERVAL: Duration = Duration::from_millis(20);

/// Listens until it is dropped.
pub struct Simulator {
    address: SocketAddr,
    state: Arc<State>,
    listener: Option<JoinHandle<()>>,
}

/// What the threads share.
struct State {
    script: Box<dyn Fn(&Request) -> Response + Send + Sync>,
    /// Whether requests are kept in `seen`. A benchmark's would fill the memory.
    remember: bool,
    seen: Mutex<Vec<Request>>,
    count: AtomicUsize,
    in_flight: AtomicUsize,
    most_in_flight: AtomicUsize,
    is_closed: AtomicBool,
}

impl Simulator {
    /// On a free port, remembering every request.
    pub fn start(script: impl Fn(&Request) -> Response + Send + Sync + 'static) -> Self {
        let remember = true;
        Self::listen(ANY_FREE_PORT, remember, script).expect("loopback has a free port")
    }

    /// On `port`, or on a free one if that is 0. Only with `remember` are the requests kept.
    pub fn listen(
        port: u16,
        remember: bool,
        script: impl Fn(&Request) -> Response + Send + Sync + 'static,
    ) -> io::Result<Self> {
        let socket = TcpListener::bind(("127.0.0.1", port))?;
        let address = socket.local_addr()?;
        let state = Arc::new(State {
            script: Box::new(script),
            remember,
            seen: Mutex::default(),
            count: AtomicUsize::new(0),
            in_flight: AtomicUsize::new(0),
            most_in_flight: AtomicUsize::new(0),
            is_closed: AtomicBool::new(false),
        });
        let listeners_state = state.clone();
        let listener = thread::spawn(move || accept_connections(&socket, &listeners_state));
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

    /// How many requests have arrived.
    pub fn count(&self) -> usize {
        self.state.count.load(Ordering::SeqCst)
    }

    /// The most requests that were ever waiting for their responses at once.
    pub fn most_in_flight(&self) -> usize {
        self.state.most_in_flight.load(Ordering::SeqCst)
    }

    /// In order of arrival.
    pub fn requests(&self) -> Vec<Request> {
        self.state.seen().clone()
    }
}

impl Drop for Simulator {
    fn drop(&mut self) {
        self.state.is_closed.store(true, Ordering::SeqCst);
        // A connection wakes the listener, which then sees that it is closed.
        let is_woken = TcpStream::connect(self.address).is_ok();
        if is_woken && let Some(listener) = self.listener.take() {
            let _ = listener.join();
        }
    }
}

fn accept_connections(socket: &TcpListener, state: &Arc<State>) {
    for stream in socket.incoming().flatten() {
        if state.is_closed() {
            return;
        }
        let state = state.clone();
        thread::spawn(move || state.serve(stream));
    }
}

impl State {
    /// Answers one connection's requests, until either side ends it.
    fn serve(&self, mut stream: TcpStream) -> io::Result<()> {
        stream.set_nodelay(true)?;
        let mut unread = Vec::new();
        while let Some(mut request) = Request::read(&mut stream, &mut unread)? {
            if self.is_closed() {
                break;
            }
            self.register(&mut request);
            let response = self.run_script(&request);
            let bytes = response.to_bytes(&request)?;
            let (held_back, pause) = response.held_back.unwrap_or_default();
            let (first, rest) = bytes.split_at(bytes.len().saturating_sub(held_back));
            stream.write_all(first)?;
            thread::sleep(pause);
            stream.write_all(rest)?;
            match response.delivery {
                Delivery::Whole => {}
                Delivery::Dropped | Delivery::Cut => break,
                Delivery::Stalled => return self.pad_until_closed(&mut stream),
            }
        }
        Ok(())
    }

    /// Gives the request its number, and remembers it.
    fn register(&self, request: &mut Request) {
        if !self.remember {
            request.number = self.next_number();
            return;
        }
        // The number is taken under the lock, so that the list is in the order of the numbers.
        let mut seen = self.seen();
        request.number = self.next_number();
        seen.push(request.clone());
    }

    /// Returns the script's response once its delay has passed.
    fn run_script(&self, request: &Request) -> Response {
        let in_flight = self.in_flight.fetch_add(1, Ordering::SeqCst) + 1;
        self.most_in_flight.fetch_max(in_flight, Ordering::SeqCst);
        let response = (self.script)(request);
        thread::sleep(response.delay);
        self.in_flight.fetch_sub(1, Ordering::SeqCst);
        response
    }

    fn pad_until_closed(&self, stream: &mut TcpStream) -> io::Result<()> {
        while !self.is_closed() {
            thread::sleep(PADDING_INTERVAL);
            stream.write_all(b"\n")?;
        }
        Ok(())
    }

    fn next_number(&self) -> usize {
        self.count.fetch_add(1, Ordering::SeqCst)
    }

    fn seen(&self) -> MutexGuard<'_, Vec<Request>> {
        self.seen.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn is_closed(&self) -> bool {
        self.is_closed.load(Ordering::SeqCst)
    }
}
