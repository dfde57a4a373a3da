//! Finds the JSON in a reply and names what it was wrapped in. The JSON itself is never altered.

use std::ops::Range;

use repeval_core::json::{self, ParseError, Parsed};
use repeval_core::text::excerpt;
use repeval_core::{Cause, Finding};
use serde_json::Value;
use serde_json::value::RawValue;

/// A longer reply is `too_large`, unread.
pub const MAX_REPLY_BYTES: usize = 4 << 20;

/// Each broken bracket costs a pass over the text, so the search ends after this many.
const MAX_FALSE_STARTS: usize = 200;

const REASONING_TAGS: [&str; 4] = ["think", "thinking", "reasoning", "thought"];

pub(crate) struct Output<'a> {
    pub(crate) text: &'a str,
    pub(crate) value: Value,
}

pub(crate) struct Extraction<'a> {
    pub(crate) output: Option<Output<'a>>,
    pub(crate) findings: Vec<Finding>,
}

/// `fits` says whether the contract allows a value of that kind, which tells an answer from the `[1]` of a footnote.
pub(crate) fn extract<'a>(text: &'a str, fits: &dyn Fn(&Value) -> bool) -> Extraction<'a> {
    if text.len() > MAX_REPLY_BYTES {
        let message = format!(
            "the reply has {} bytes; at most {MAX_REPLY_BYTES} are judged",
            text.len()
        );
        return nothing(Cause::TooLarge, message, Vec::new());
    }
    if text.trim().is_empty() {
        return nothing(Cause::Empty, "the reply has no text", Vec::new());
    }
    let whole = text.trim_matches([' ', '\t', '\r', '\n']);
    let syntax_error = match json::parse(whole) {
        Err(ParseError::Syntax(error)) => error,
        parsed => return found(whole, parsed, Vec::new()),
    };

    let scan = Scan::of(text);
    let mut findings = Vec::new();
    if !scan.reasoning.is_empty() {
        findings.push(Finding::new(
            Cause::ReasoningTags,
            "",
            "the reply holds reasoning between tags",
        ));
    }
    let Some(chosen) = scan.choose(text, fits) else {
        if scan
            .outside(text, &(0..0))
            .all(|piece| text[piece].trim().is_empty())
        {
            return nothing(
                Cause::Empty,
                "the reply has reasoning but no answer",
                findings,
            );
        }
        let error = scan.broken.unwrap_or_else(|| syntax_error.to_string());
        return nothing(
            Cause::NotJson,
            format!("no JSON could be read: {error}"),
            findings,
        );
    };
    if chosen.fenced {
        findings.push(Finding::new(
            Cause::CodeFence,
            "",
            "the JSON is inside a code fence",
        ));
    }
    let mut prose = scan
        .outside(text, &chosen.outer)
        .map(|piece| text[piece].trim())
        .filter(|piece| !piece.is_empty());
    if let Some(words) = prose.next() {
        let several = if scan.candidates.len() > 1 {
            "; of several JSON values, the largest was judged"
        } else {
            ""
        };
        let message = format!(
            "there is text beside the JSON: {:?}{several}",
            excerpt(words, 60)
        );
        findings.push(Finding::new(Cause::SurroundingProse, "", message));
    } else if findings.is_empty() && chosen.json.len() < whole.len() {
        findings.push(Finding::new(
            Cause::SurroundingProse,
            "",
            "the JSON is padded with spaces that JSON forbids",
        ));
    }
    let inner = &text[chosen.json];
    found(inner, json::parse(inner), findings)
}

fn nothing(
    cause: Cause,
    message: impl Into<String>,
    mut findings: Vec<Finding>,
) -> Extraction<'static> {
    findings.push(Finding::new(cause, "", message));
    Extraction {
        output: None,
        findings,
    }
}

fn found(
    text: &str,
    parsed: Result<Parsed, ParseError>,
    mut findings: Vec<Finding>,
) -> Extraction<'_> {
    match parsed {
        Ok(Parsed { value, duplicates }) => {
            let duplicate = |path| {
                Finding::new(
                    Cause::DuplicateKey,
                    path,
                    "the key is given again; the last was judged",
                )
            };
            findings.extend(duplicates.into_iter().map(duplicate));
            Extraction {
                output: Some(Output { text, value }),
                findings,
            }
        }
        Err(error) => {
            let cause = match error {
                ParseError::Syntax(_) => Cause::NotJson,
                ParseError::TooDeep => Cause::TooDeep,
                ParseError::HugeNumber => Cause::TooLarge,
            };
            nothing(
                cause,
                format!("the JSON cannot be judged: {error}"),
                findings,
            )
        }
    }
}

#[derive(Clone)]
struct Candidate {
    json: Range<usize>,
    /// With its fence, if it has one.
    outer: Range<usize>,
    fenced: bool,
}

impl Candidate {
    fn bare(json: Range<usize>) -> Self {
        Self {
            outer: json.clone(),
            json,
            fenced: false,
        }
    }
}

/// One pass from left to right. It steps over each JSON value whole, so tags and fences inside strings mean nothing.
#[derive(Default)]
struct Scan {
    candidates: Vec<Candidate>,
    reasoning: Vec<Range<usize>>,
    /// Why the first thing that looked like JSON was not.
    broken: Option<String>,
    false_starts: usize,
}

impl Scan {
    fn of(text: &str) -> Self {
        let mut scan = Self::default();
        let mut at = scan.leading_string(text, 0);
        while scan.false_starts < MAX_FALSE_STARTS {
            let Some(skipped) = text[at..].find(['<', '`', '~', '{', '[']) else {
                break;
            };
            at += skipped;
            at = match text.as_bytes()[at] {
                b'<' => scan.tag(text, at),
                b'`' | b'~' => scan.fence(text, at),
                _ => scan.bracket(text, at),
            };
        }
        scan
    }

    /// Steps over a JSON string that is all of the remaining text.
    fn leading_string(&mut self, text: &str, at: usize) -> usize {
        let start = text.len() - text[at..].trim_start().len();
        match text[start..]
            .starts_with('"')
            .then(|| value_at(text, start))
        {
            Some(Ok(json)) if text[json.end..].trim().is_empty() => {
                self.candidates.push(Candidate::bare(json));
                text.len()
            }
            _ => at,
        }
    }

    fn tag(&mut self, text: &str, at: usize) -> usize {
        let starts_with = |at: usize, tag: &str| {
            text.as_bytes()
                .get(at..at + tag.len())
                .is_some_and(|bytes| bytes.eq_ignore_ascii_case(tag.as_bytes()))
        };
        if !text[at + 1..].starts_with(['/', 't', 'T', 'r', 'R']) {
            return at + 1;
        }
        for name in REASONING_TAGS {
            let close = format!("</{name}>");
            if starts_with(at, &format!("<{name}>")) {
                let mut closes = text[at..]
                    .match_indices("</")
                    .map(|(offset, _)| at + offset);
                let end = closes
                    .find(|&at| starts_with(at, &close))
                    .map_or(text.len(), |at| at + close.len());
                self.reasoning.push(at..end);
                return self.leading_string(text, end);
            }
            // Some chat templates write the opening tag themselves.
            if starts_with(at, &close) && self.reasoning.is_empty() {
                *self = Self::default();
                self.reasoning.push(0..at + close.len());
                return self.leading_string(text, at + close.len());
            }
        }
        at + 1
    }

    fn fence(&mut self, text: &str, at: usize) -> usize {
        let mark = char::from(text.as_bytes()[at]);
        let after_marks = |at: usize| text.len() - text[at..].trim_start_matches(mark).len();
        let opened = after_marks(at);
        if opened - at < 3 && mark == '~' {
            return opened;
        }
        let after_language = text.len()
            - text[opened..]
                .trim_start_matches(' ')
                .trim_start_matches(is_language)
                .len();
        for start in [after_language, opened] {
            let start = text.len() - text[start..].trim_start().len();
            let json = match value_at(text, start) {
                Ok(json) => json,
                Err(_) => {
                    self.false_starts += usize::from(text[start..].starts_with(['{', '[', '"']));
                    continue;
                }
            };
            let closing = text.len() - text[json.end..].trim_start().len();
            // Inline code is a fence only around an object or a list; `1` in a sentence is not an answer.
            let is_fence = opened - at >= 3 || text[json.clone()].starts_with(['{', '[']);
            if is_fence && (closing == text.len() || text[closing..].starts_with(mark)) {
                self.candidates.push(Candidate {
                    json,
                    outer: at..after_marks(closing),
                    fenced: true,
                });
                return after_marks(closing);
            }
        }
        opened
    }

    fn bracket(&mut self, text: &str, at: usize) -> usize {
        let error = match value_at(text, at) {
            Ok(json) => {
                self.candidates.push(Candidate::bare(json.clone()));
                return json.end;
            }
            Err(error) => error,
        };
        let looks_like_json = text[at + 1..]
            .trim_start()
            .starts_with(['"', '\'', '{', '[']);
        if looks_like_json {
            self.broken.get_or_insert_with(|| error.to_string());
        }
        // A part of a broken value is not the answer, so all of it is passed over, up to a fence or a closing tag.
        let rest = &text[at..];
        let mut depth = 0_usize;
        for (offset, byte) in json::unquoted(rest) {
            match byte {
                b'{' | b'[' => depth += 1,
                b'}' | b']' if depth == 1 => return at + offset + 1,
                b'}' | b']' => depth -= 1,
                b'`' if rest[offset..].starts_with("```") => return at + offset,
                b'<' if rest[offset..].starts_with("</think") => return at + offset,
                _ => {}
            }
        }
        self.false_starts += 1;
        let boundary = [rest.find("\n```"), rest.find("</think")]
            .into_iter()
            .flatten()
            .min();
        at + if looks_like_json {
            boundary.unwrap_or(rest.len())
        } else {
            1
        }
    }

    fn choose(&self, text: &str, fits: &dyn Fn(&Value) -> bool) -> Option<Candidate> {
        let rank = |candidate: &Candidate| {
            let json = &text[candidate.json.clone()];
            let fitting = json::parse(json).map_or(true, |parsed| fits(&parsed.value));
            let stands_alone = || {
                self.outside(text, &candidate.outer)
                    .all(|piece| text[piece].trim().is_empty())
            };
            let plausible = fitting || candidate.fenced || json.contains('{') || stands_alone();
            plausible.then_some((fitting, candidate.fenced, json.len()))
        };
        let best = |candidates: &[Candidate]| {
            let ranked = candidates
                .iter()
                .filter_map(|candidate| Some((rank(candidate)?, candidate)));
            ranked
                .max_by_key(|(rank, _)| *rank)
                .map(|(_, candidate)| candidate.clone())
        };
        best(&self.candidates).or_else(|| best(&self.scalar_lines(text)))
    }

    /// A number, string or constant has no brackets to find it by, so it must have a line to itself.
    fn scalar_lines(&self, text: &str) -> Vec<Candidate> {
        let mut found = Vec::new();
        for piece in self
            .outside(text, &(0..0))
            .filter(|_| self.broken.is_none())
        {
            let mut at = piece.start;
            for line in text[piece].split_inclusive('\n') {
                let start = at + line.len() - line.trim_start().len();
                if !line.trim().starts_with(['{', '['])
                    && serde_json::from_str::<&RawValue>(line.trim()).is_ok()
                {
                    found.push(Candidate::bare(start..start + line.trim().len()));
                }
                at += line.len();
            }
        }
        found
    }

    /// The stretches of text that are neither reasoning nor `taken`.
    fn outside(&self, text: &str, taken: &Range<usize>) -> impl Iterator<Item = Range<usize>> {
        let split = self
            .reasoning
            .partition_point(|range| range.start < taken.start);
        let (before, after) = self.reasoning.split_at(split);
        let end = text.len()..text.len();
        let covered = before
            .iter()
            .cloned()
            .chain([taken.clone()])
            .chain(after.iter().cloned())
            .chain([end]);
        covered.scan(0, |at, range| {
            let gap = *at..range.start.max(*at);
            *at = range.end.max(*at);
            Some(gap)
        })
    }
}

fn is_language(c: char) -> bool {
    c.is_ascii_alphanumeric() || c == '-' || c == '_'
}

/// The extent of the JSON value that starts at `start`, whatever follows it.
fn value_at(text: &str, start: usize) -> Result<Range<usize>, serde_json::Error> {
    let mut deserializer = serde_json::Deserializer::from_str(&text[start..]);
    let raw: &RawValue = serde::Deserialize::deserialize(&mut deserializer)?;
    Ok(start..start + raw.get().len())
}
