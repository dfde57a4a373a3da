//! Any response, of any API, is a reply or a fault.
#![no_main]

use repeval_core::{Api, Word};
use repeval_provider::{decode, recognize};

libfuzzer_sys::fuzz_target!(|body: &[u8]| {
    for api in Api::all() {
        let _ = decode(api, 200, body);
    }
    // Errors are read alike for every API.
    for status in [400, 429] {
        let _ = decode(Api::Chat, status, body);
    }
    if let Ok(line) = serde_json::from_slice(body) {
        recognize(&line);
    }
});
