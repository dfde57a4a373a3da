//! Serves one fixed reply, for benchmarks: `serve REPLY_FILE LATENCY_MS`. It prints its base URL, and
//! listens until its stdin closes.

use std::time::Duration;

use repeval_simulator::{Response, Simulator};
use serde_json::json;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let arguments: Vec<_> = std::env::args().skip(1).collect();
    let [file, latency_ms] = arguments.as_slice() else {
        return Err("usage: serve REPLY_FILE LATENCY_MS".into());
    };
    let message = json!({ "role": "assistant", "content": std::fs::read_to_string(file)? });
    let response =
        Response::chat(message, "stop").after(Duration::from_millis(latency_ms.parse()?));
    let simulator = Simulator::listen(0, false, move |_| response.clone())?;
    println!("{}", simulator.base_url());
    std::io::copy(&mut std::io::stdin(), &mut std::io::sink())?;
    Ok(())
}
