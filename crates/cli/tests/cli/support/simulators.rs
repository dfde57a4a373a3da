//! Scripted providers, their usual answers, and what a script can tell from a request.

use repeval_simulator::{Request, Response, Simulator};
use serde_json::json;

use super::Latch;

/// The output that every task of `Project::new` expects.
pub(crate) const RIGHT: &str = r#"{"team":"billing"}"#;
/// An output that fits the schema, but not the label.
pub(crate) const WRONG: &str = r#"{"team":"sales"}"#;

pub(crate) fn always_right() -> Simulator {
    Simulator::start(|request| request.reply(RIGHT))
}

/// Answers the chosen requests wrongly, and the others rightly.
pub(crate) fn wrong_when(
    is_chosen: impl Fn(&Request) -> bool + Send + Sync + 'static,
) -> Simulator {
    Simulator::start(move |request| request.reply(if is_chosen(request) { WRONG } else { RIGHT }))
}

/// Answers the chosen requests with `fault`, and the others rightly.
pub(crate) fn failing_with(
    fault: Response,
    is_chosen: impl Fn(&Request) -> bool + Send + Sync + 'static,
) -> Simulator {
    Simulator::start(move |request| {
        if is_chosen(request) {
            fault.clone()
        } else {
            request.reply(RIGHT)
        }
    })
}

/// Answers the first `free` requests at once, and the others when the latch opens.
pub(crate) fn latched(free: usize) -> (Simulator, Latch) {
    let latch = Latch::default();
    let held = latch.clone();
    let simulator = Simulator::start(move |request| {
        if request.number >= free {
            held.wait();
        }
        request.reply(RIGHT)
    });
    (simulator, latch)
}

/// The simulator's address, without the path of its API.
pub(crate) fn origin(simulator: &Simulator) -> String {
    format!("http://127.0.0.1:{}", simulator.port())
}

/// The body of each request so far, in order.
pub(crate) fn bodies(simulator: &Simulator) -> Vec<String> {
    let requests = simulator.requests();
    requests.into_iter().map(|request| request.body).collect()
}

/// The right answer, in the form of Chat Completions.
pub(crate) fn right_chat_reply() -> Response {
    Response::chat(json!({ "role": "assistant", "content": RIGHT }), "stop")
}

/// A transient error that asks for next to no wait.
pub(crate) fn busy(status: u16) -> Response {
    Response::error(status, "busy").header("retry-after-ms", "1")
}

/// An error that stops the run, and leaves its trials pending.
pub(crate) fn no_credit() -> Response {
    Response::error(402, "no credit")
}

pub(crate) fn fenced(json: &str) -> String {
    format!("```json\n{json}\n```")
}

/// In a code fence that names no language.
pub(crate) fn plainly_fenced(json: &str) -> String {
    format!("```\n{json}\n```")
}

/// The number of the task that a request is for, which the prompt has as `<t7>`.
pub(crate) fn task_of(request: &Request) -> usize {
    let (_, rest) = request.body.split_once("<t").unwrap();
    let (number, _) = rest.split_once('>').unwrap();
    number.parse().unwrap()
}

pub(crate) fn has_tool_result(request: &Request) -> bool {
    request.body.contains(r#""role":"tool""#)
}

/// Whether a request has the words of the default repair prompt.
pub(crate) fn is_repair(request: &Request) -> bool {
    request.body.contains("required format")
}
