//! One pass over a reply, from left to right, that finds its JSON values and its reasoning.
//!
//! It steps over each JSON value whole, so tags and fences inside strings mean nothing. Positions
//! are byte offsets into the reply, and each `read_` method returns the one to go on from.

use std::ops::Range;

use repeval_core::json;
use serde::Deserialize;
use serde_json::value::RawValue;

/// Each broken bracket costs a pass over the text, so the search ends after this many.
const MAX_FALSE_STARTS: usize = 200;

/// With fewer backticks than this, Markdown has inline code and not a block.
const MIN_BLOCK_MARKS: usize = 3;

const REASONING_TAGS: [&str; 4] = ["think", "thinking", "reasoning", "thought"];

#[derive(Default)]
pub(super) struct Scan<'a> {
    pub(super) text: &'a str,
    pub(super) candidates: Vec<Candidate>,
    /// In order, and with their tags.
    pub(super) reasoning: Vec<Range<usize>>,
    /// Why the first thing that looked like JSON was not.
    pub(super) first_error: Option<serde_json::Error>,
    false_starts: usize,
}

/// A JSON value that may be the answer.
#[derive(Clone)]
pub(super) struct Candidate {
    pub(super) json: Range<usize>,
    pub(super) is_fenced: bool,
    /// With its fence, if it has one.
    outer: Range<usize>,
}

impl Candidate {
    pub(super) fn bare(json: Range<usize>) -> Self {
        Self {
            outer: json.clone(),
            json,
            is_fenced: false,
        }
    }
}

impl<'a> Scan<'a> {
    pub(super) fn of(text: &'a str) -> Self {
        let mut scan = Self::empty(text);
        let mut at = scan.read_lone_string(0);
        while scan.false_starts < MAX_FALSE_STARTS {
            let Some(skipped) = text[at..].find(['<', '`', '~', '{', '[']) else {
                break;
            };
            at += skipped;
            at = match text.as_bytes()[at] {
                b'<' => scan.read_tag(at),
                b'`' | b'~' => scan.read_fence(at),
                _ => scan.read_bracket(at),
            };
        }
        scan
    }

    /// The first text that is neither reasoning, nor white space, nor `candidate` with its fence.
    pub(super) fn prose_beside(&self, candidate: &Candidate) -> Option<&'a str> {
        self.outside(candidate.outer.clone())
            .map(|stretch| self.text[stretch].trim())
            .find(|prose| !prose.is_empty())
    }

    pub(super) fn is_only_reasoning(&self) -> bool {
        self.outside_reasoning()
            .all(|stretch| self.text[stretch].trim().is_empty())
    }

    pub(super) fn outside_reasoning(&self) -> impl Iterator<Item = Range<usize>> {
        self.outside(0..0)
    }

    /// The stretches of text that are neither reasoning nor `taken`.
    fn outside(&self, taken: Range<usize>) -> impl Iterator<Item = Range<usize>> {
        let split = self
            .reasoning
            .partition_point(|range| range.start < taken.start);
        let (before, after) = self.reasoning.split_at(split);
        let end = self.text.len()..self.text.len();
        let covered = before
            .iter()
            .cloned()
            .chain([taken])
            .chain(after.iter().cloned())
            .chain([end]);
        covered.scan(0, |covered_to, range| {
            let gap = *covered_to..range.start.max(*covered_to);
            *covered_to = range.end.max(*covered_to);
            Some(gap)
        })
    }

    fn empty(text: &'a str) -> Self {
        Self {
            text,
            ..Self::default()
        }
    }

    /// Takes a JSON string that is all of the remaining text, so that markup in it is not read.
    fn read_lone_string(&mut self, at: usize) -> usize {
        let text = self.text;
        let start = skip(text, at, char::is_whitespace);
        if text[start..].starts_with('"')
            && let Ok(json) = value_at(text, start)
            && text[json.end..].trim().is_empty()
        {
            self.candidates.push(Candidate::bare(json));
            return text.len();
        }
        at
    }

    fn read_tag(&mut self, at: usize) -> usize {
        let text = self.text;
        // Most `<` open no tag of ours, and the first letter shows that cheaply.
        if !text[at + 1..].starts_with(['/', 't', 'T', 'r', 'R']) {
            return at + 1;
        }
        for name in REASONING_TAGS {
            let opening = format!("<{name}>");
            let closing = format!("</{name}>");
            if has_tag_at(text, at, &opening) {
                let end = end_of_tag(text, at, &closing).unwrap_or(text.len());
                return self.read_reasoning(at..end);
            }
            // Some chat templates write the opening tag themselves. All so far was then reasoning.
            if has_tag_at(text, at, &closing) && self.reasoning.is_empty() {
                *self = Self::empty(text);
                return self.read_reasoning(0..at + closing.len());
            }
        }
        at + 1
    }

    fn read_reasoning(&mut self, reasoning: Range<usize>) -> usize {
        let end = reasoning.end;
        self.reasoning.push(reasoning);
        self.read_lone_string(end)
    }

    fn read_fence(&mut self, at: usize) -> usize {
        let text = self.text;
        let mark = char::from(text.as_bytes()[at]);
        let after_marks = skip(text, at, |c| c == mark);
        let is_block = after_marks - at >= MIN_BLOCK_MARKS;
        if mark == '~' && !is_block {
            return after_marks;
        }
        let language = skip(text, after_marks, |c| c == ' ');
        let after_language = skip(text, language, is_part_of_language);

        // What looks like the language may be the value itself, such as `true`.
        for content in [after_language, after_marks] {
            let start = skip(text, content, char::is_whitespace);
            let Ok(json) = value_at(text, start) else {
                if text[start..].starts_with(['{', '[', '"']) {
                    self.false_starts += 1;
                }
                continue;
            };
            // Inline code is a fence only around an object or a list: `1` in a sentence is not.
            let is_fence = is_block || text[start..].starts_with(['{', '[']);
            let closing = skip(text, json.end, char::is_whitespace);
            let is_closed = closing == text.len() || text[closing..].starts_with(mark);
            if is_fence && is_closed {
                let end = skip(text, closing, |c| c == mark);
                self.candidates.push(Candidate {
                    json,
                    is_fenced: true,
                    outer: at..end,
                });
                return end;
            }
        }
        after_marks
    }

    fn read_bracket(&mut self, at: usize) -> usize {
        match value_at(self.text, at) {
            Ok(json) => {
                let end = json.end;
                self.candidates.push(Candidate::bare(json));
                end
            }
            Err(error) => self.read_broken_value(at, error),
        }
    }

    /// A part of a broken value is not the answer, so all of it is passed over.
    fn read_broken_value(&mut self, at: usize, error: serde_json::Error) -> usize {
        let rest = &self.text[at..];
        let after_bracket = rest[1..].trim_start();
        let looks_like_json = after_bracket.starts_with(['"', '\'', '{', '[']);
        if looks_like_json && self.first_error.is_none() {
            self.first_error = Some(error);
        }
        if let Some(length) = length_of_broken_value(rest) {
            return at + length;
        }

        self.false_starts += 1;
        if !looks_like_json {
            return at + 1;
        }
        // An unclosed quote may have hidden where it ends, so look again without regard to quotes.
        let boundaries = ["\n```", "</think"]
            .into_iter()
            .filter_map(|boundary| rest.find(boundary));
        at + boundaries.min().unwrap_or(rest.len())
    }
}

/// `text` starts with a bracket. The value ends where that closes, or at a fence or a closing tag.
fn length_of_broken_value(text: &str) -> Option<usize> {
    let mut depth = 0_usize;
    for (offset, byte) in json::unquoted(text) {
        match byte {
            b'{' | b'[' => depth += 1,
            b'}' | b']' if depth == 1 => return Some(offset + 1),
            b'}' | b']' => depth -= 1,
            b'`' if text[offset..].starts_with("```") => return Some(offset),
            b'<' if text[offset..].starts_with("</think") => return Some(offset),
            _ => {}
        }
    }
    None
}

/// The extent of the JSON value that starts at `start`, whatever follows it.
fn value_at(text: &str, start: usize) -> Result<Range<usize>, serde_json::Error> {
    let mut deserializer = serde_json::Deserializer::from_str(&text[start..]);
    let raw = <&RawValue>::deserialize(&mut deserializer)?;
    Ok(start..start + raw.get().len())
}

/// The position of the first character, from `at` on, that is not to be skipped.
fn skip(text: &str, at: usize, is_skipped: impl Fn(char) -> bool) -> usize {
    text.len() - text[at..].trim_start_matches(is_skipped).len()
}

fn has_tag_at(text: &str, at: usize, tag: &str) -> bool {
    let found = text.as_bytes().get(at..at + tag.len());
    found.is_some_and(|found| found.eq_ignore_ascii_case(tag.as_bytes()))
}

/// Where the first `closing` tag after `from` ends.
fn end_of_tag(text: &str, from: usize, closing: &str) -> Option<usize> {
    let start = text[from..]
        .match_indices("</")
        .map(|(offset, _)| from + offset)
        .find(|&start| has_tag_at(text, start, closing))?;
    Some(start + closing.len())
}

fn is_part_of_language(c: char) -> bool {
    c.is_ascii_alphanumeric() || c == '-' || c == '_'
}
