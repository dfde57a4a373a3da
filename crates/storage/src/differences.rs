//! Stores each request or prompt as its difference from an earlier one, in a form that plain SQL
//! can put back together.

use std::collections::HashMap;

use repeval_core::Hasher;
use rusqlite::Connection;

/// A text that differs by more bytes becomes a base itself, which its repeats then share.
const LONGEST_MIDDLE: usize = 1024;
/// Keeps memory flat when every text is a base of its own.
const REMEMBERED_BASES: usize = 100_000;
/// Whole blocks are compared first, which is many times faster than byte by byte.
const BLOCK_BYTES: usize = 32;

/// Texts of one kind are alike but for the task's own words.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) enum Kind {
    Prompt { condition: usize, family: String },
    Request { cell: usize, family: String },
    Question { judge: String },
}

/// A text: the first `head` bytes of a base, `middle`, and the last `tail` bytes of the base.
pub(crate) struct Difference<'a> {
    pub(crate) base: i64,
    pub(crate) head: usize,
    pub(crate) middle: &'a str,
    pub(crate) tail: usize,
}

impl Difference<'_> {
    /// Puts the text together. `None` if it does not fit its base.
    pub(crate) fn apply(&self, base: &[u8]) -> Option<String> {
        let head = base.get(..self.head)?;
        let tail_start = base.len().checked_sub(self.tail)?;
        let whole = [head, self.middle.as_bytes(), &base[tail_start..]].concat();
        String::from_utf8(whole).ok()
    }
}

/// The bases that one connection has stored.
#[derive(Default)]
pub(crate) struct Bases {
    first_of_kind: HashMap<Kind, Base>,
    ids_by_hash: HashMap<[u8; 32], i64>,
}

impl Bases {
    /// Stores `text` as a base, unless it is close to the first of its kind.
    pub(crate) fn store<'a>(
        &mut self,
        connection: &Connection,
        kind: Kind,
        text: &'a str,
    ) -> rusqlite::Result<Difference<'a>> {
        if let Some(first) = self.first_of_kind.get(&kind) {
            let difference = first.difference(text);
            if difference.middle.len() <= LONGEST_MIDDLE {
                return Ok(difference);
            }
        }
        let id = self.store_whole(connection, text)?;
        self.first_of_kind.entry(kind).or_insert_with(|| Base {
            id,
            text: text.to_owned(),
        });
        Ok(Difference {
            base: id,
            head: text.len(),
            middle: "",
            tail: 0,
        })
    }

    fn store_whole(&mut self, connection: &Connection, text: &str) -> rusqlite::Result<i64> {
        let hash = Hasher::default().bytes(text).finish();
        if let Some(id) = self.ids_by_hash.get(&hash) {
            return Ok(*id);
        }
        let mut insert = connection.prepare_cached("INSERT INTO base (bytes) VALUES (?)")?;
        let id = insert.insert([text.as_bytes()])?;
        if self.ids_by_hash.len() == REMEMBERED_BASES {
            self.ids_by_hash.clear();
        }
        self.ids_by_hash.insert(hash, id);
        Ok(id)
    }
}

struct Base {
    id: i64,
    text: String,
}

impl Base {
    /// The middle is widened to whole characters, since it is stored as text.
    fn difference<'a>(&self, text: &'a str) -> Difference<'a> {
        let base = self.text.as_bytes();
        let start = text.floor_char_boundary(shared_start(text.as_bytes(), base));
        let shared_tail = shared_end(&text.as_bytes()[start..], base);
        let end = text.ceil_char_boundary(text.len() - shared_tail);
        Difference {
            base: self.id,
            head: start,
            middle: &text[start..end],
            tail: text.len() - end,
        }
    }
}

/// How many bytes the two start with in common.
fn shared_start(a: &[u8], b: &[u8]) -> usize {
    let blocks = leading_equal(a.chunks_exact(BLOCK_BYTES), b.chunks_exact(BLOCK_BYTES));
    let in_blocks = blocks * BLOCK_BYTES;
    in_blocks + leading_equal(a[in_blocks..].iter(), b[in_blocks..].iter())
}

/// How many bytes the two end with in common.
fn shared_end(a: &[u8], b: &[u8]) -> usize {
    let blocks = leading_equal(a.rchunks_exact(BLOCK_BYTES), b.rchunks_exact(BLOCK_BYTES));
    let in_blocks = blocks * BLOCK_BYTES;
    let rest_of_a = &a[..a.len() - in_blocks];
    let rest_of_b = &b[..b.len() - in_blocks];
    in_blocks + leading_equal(rest_of_a.iter().rev(), rest_of_b.iter().rev())
}

fn leading_equal<T: PartialEq>(a: impl Iterator<Item = T>, b: impl Iterator<Item = T>) -> usize {
    a.zip(b).take_while(|(a, b)| a == b).count()
}
