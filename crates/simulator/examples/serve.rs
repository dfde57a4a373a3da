//! Serves one fixed reply, for benchmarks: `serve REPLY_FILE LATENCY_MS`. It prints its base URL,
//! and listens until its stdin closes.

use std::time::Duration;
use std::{env, fs, io};

use repeval_simulator::{Response, Simulator};
use serde_json::json;

const ANY_FREE_PORT: u16 = 0;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let arguments: Vec<_> = env::args().skip(1).collect();
    let [reply_file, latency_ms] = arguments.as_slice() else {
        return Err("usage: serve REPLY_FILE LATENCY_MS".into());
    };
    let reply = fs::read_to_string(reply_file)?;
    let latency = Duration::from_millis(latency_ms.parse()?);
    let message = json!({ "role": "assistant", "content": reply });
    let response = Response::chat(message, "stop").after(latency);

    let remember_requests = false;
    let simulator = Simulator::listen(ANY_FREE_PORT, remember_requests, move |_| response.clone())?;
    println!("{}", simulator.base_url());
    io::copy(&mut io::stdin(), &mut io::sink())?;
    Ok(())
}
