//! Stores each request as its difference from an earlier one, in a form that plain SQL can put back together.

use std::collections::HashMap;

use repeval_core::Hasher;
use rusqlite::Connection;

/// A request that differs by more becomes a base itself, which its repeats then share.
const LONGEST_MIDDLE: usize = 1024;
const REMEMBERED: usize = 100_000;

/// Requests of one kind are alike but for the task's own words.
pub(crate) type Kind = (usize, String);

pub(crate) struct Difference<'a> {
    pub(crate) base: i64,
    pub(crate) head: usize,
    pub(crate) middle: &'a str,
    pub(crate) tail: usize,
}

#[derive(Default)]
pub(crate) struct Bases {
    by_kind: HashMap<Kind, (i64, String)>,
    by_hash: HashMap<[u8; 32], i64>,
}

impl Bases {
    pub(crate) fn store<'a>(
        &mut self,
        connection: &Connection,
        kind: &Kind,
        request: &'a str,
    ) -> rusqlite::Result<Difference<'a>> {
        if let Some((base, text)) = self.by_kind.get(kind) {
            let shared = |pairs: &mut dyn Iterator<Item = (u8, u8)>| pairs.take_while(|(a, b)| a == b).count();
            let head = request.floor_char_boundary(shared(&mut request.bytes().zip(text.bytes())));
            let tail = shared(&mut request[head..].bytes().rev().zip(text.bytes().rev()));
            let end = request.ceil_char_boundary(request.len() - tail);
            if end - head <= LONGEST_MIDDLE {
                return Ok(Difference { base: *base, head, middle: &request[head..end], tail: request.len() - end });
            }
        }
        let hash = Hasher::default().bytes(request).finish();
        let base = match self.by_hash.get(&hash) {
            Some(base) => *base,
            None => connection
                .prepare_cached("INSERT INTO request_base (bytes) VALUES (?)")?
                .insert([request.as_bytes()])?,
        };
        if self.by_hash.len() == REMEMBERED {
            self.by_hash.clear();
        }
        self.by_hash.insert(hash, base);
        self.by_kind.entry(kind.clone()).or_insert_with(|| (base, request.to_owned()));
        Ok(Difference { base, head: request.len(), middle: "", tail: 0 })
    }
}
