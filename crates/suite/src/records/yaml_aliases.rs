//! Works out how far a YAML file's aliases expand, without expanding them.

use std::collections::HashMap;

use saphyr_parser::{Event, Parser};

use crate::files::MIB;
use crate::problems::LineMistake;

/// Aliases of aliases grow a few lines into gigabytes.
const MAX_ALIASED_BYTES: usize = 64 * MIB;

/// A list or an object that has not ended, or a scalar.
struct Node {
    anchor: usize,
    /// No more than it takes as JSON, with the comma or colon that follows it.
    bytes: usize,
}

/// What is not YAML is left for the reader to report.
pub(super) fn check_size(text: &str) -> Result<(), LineMistake> {
    if !text.contains('*') {
        return Ok(());
    }
    let mut bytes_by_anchor = HashMap::new();
    let mut open: Vec<Node> = Vec::new();
    let mut aliased_bytes = 0;
    for (event, span) in Parser::new_from_str(text).map_while(Result::ok) {
        let bytes = match event {
            Event::SequenceStart(anchor, _) | Event::MappingStart(anchor, _) => {
                let bytes = "[]".len();
                open.push(Node { anchor, bytes });
                continue;
            }
            Event::SequenceEnd | Event::MappingEnd => {
                let Some(node) = open.pop() else { continue };
                bytes_by_anchor.insert(node.anchor, node.bytes);
                node.bytes
            }
            Event::Scalar(scalar, _, anchor, _) => {
                let bytes = scalar_bytes(&scalar);
                bytes_by_anchor.insert(anchor, bytes);
                bytes
            }
            Event::Alias(anchor) => {
                let bytes = bytes_by_anchor.get(&anchor).copied().unwrap_or(0);
                aliased_bytes += bytes;
                bytes
            }
            _ => continue,
        };
        if aliased_bytes > MAX_ALIASED_BYTES {
            let limit = MAX_ALIASED_BYTES / MIB;
            let message = format!("the aliases expand to over {limit} MiB; write fewer");
            return Err(LineMistake::new(span.start.line(), message));
        }
        if let Some(holder) = open.last_mut() {
            holder.bytes += bytes;
        }
    }
    Ok(())
}

fn scalar_bytes(scalar: &str) -> usize {
    let quotes = if super::yaml::plain_scalar(scalar).is_string() {
        2
    } else {
        0
    };
    scalar.len() + quotes + ",".len()
}
