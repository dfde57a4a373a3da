//! Stores each request or prompt as its difference from an earlier one, in a form that plain SQL can put back together.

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

impl Difference<'_> {
    /// `None` if it does not fit its base.
    pub(crate) fn apply(&self, base: &[u8]) -> Option<Vec<u8>> {
        Some(
            [
                base.get(..self.head)?,
                self.middle.as_bytes(),
                base.get(base.len().checked_sub(self.tail)?..)?,
            ]
            .concat(),
        )
    }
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
            let head =
                request.floor_char_boundary(shared_start(request.as_bytes(), text.as_bytes()));
            let tail = shared_end(&request.as_bytes()[head..], text.as_bytes());
            let end = request.ceil_char_boundary(request.len() - tail);
            if end - head <= LONGEST_MIDDLE {
                return Ok(Difference {
                    base: *base,
                    head,
                    middle: &request[head..end],
                    tail: request.len() - end,
                });
            }
        }
        let hash = Hasher::default().bytes(request).finish();
        let base = match self.by_hash.get(&hash) {
            Some(base) => *base,
            None => connection
                .prepare_cached("INSERT INTO base (bytes) VALUES (?)")?
                .insert([request.as_bytes()])?,
        };
        if self.by_hash.len() == REMEMBERED {
            self.by_hash.clear();
        }
        self.by_hash.insert(hash, base);
        self.by_kind
            .entry(kind.clone())
            .or_insert_with(|| (base, request.to_owned()));
        Ok(Difference {
            base,
            head: request.len(),
            middle: "",
            tail: 0,
        })
    }
}

/// Whole blocks are compared first, which is many times faster than byte by byte.
const BLOCK: usize = 32;

fn shared_start(a: &[u8], b: &[u8]) -> usize {
    let whole = BLOCK
        * a.chunks_exact(BLOCK)
            .zip(b.chunks_exact(BLOCK))
            .take_while(|(a, b)| a == b)
            .count();
    whole
        + a[whole..]
            .iter()
            .zip(&b[whole..])
            .take_while(|(a, b)| a == b)
            .count()
}

fn shared_end(a: &[u8], b: &[u8]) -> usize {
    let whole = BLOCK
        * a.rchunks_exact(BLOCK)
            .zip(b.rchunks_exact(BLOCK))
            .take_while(|(a, b)| a == b)
            .count();
    whole
        + a.iter()
            .rev()
            .zip(b.iter().rev())
            .skip(whole)
            .take_while(|(a, b)| a == b)
            .count()
}
