//! Any response, of any API, is a reply or a fault.
#![no_main]

use repeval_core::{Api, Word};

libfuzzer_sys::fuzz_target!(|body: &[u8]| {
    for (api, status) in Api::all()
        .map(|api| (api, 200))
        .chain([(Api::Chat, 400), (Api::Chat, 429)])
    {
        let _ = repeval_provider::decode(api, status, body);
    }
    if let Ok(line) = serde_json::from_slice(body) {
        repeval_provider::recognize(&line);
    }
});
