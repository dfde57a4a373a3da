//! The limits on an `.eval` file, and the states that a run may leave it in.

use std::io::{Cursor, Write};

use serde_json::json;
use zip::ZipWriter;
use zip::write::SimpleFileOptions;

use super::{import, refused, trials};
use crate::support::*;

const MIB: u32 = 1 << 20;
/// How an entry of a zip archive's directory starts, and where it states its unpacked size.
const ENTRY_MARK: &[u8] = b"PK\x01\x02";
const SIZE_OFFSET: usize = 24;

/// As a crash leaves it, with no `header.json`. Each sample is a part's name and its verdict.
fn archive(samples: &[(&str, &str)]) -> Vec<u8> {
    let mut zip = ZipWriter::new(Cursor::new(Vec::new()));
    let mut add = |name: &str, content: serde_json::Value| {
        zip.start_file(name, SimpleFileOptions::default()).unwrap();
        write!(zip, "{content}").unwrap();
    };
    add(
        "_journal/start.json",
        json!({ "eval": { "task": "t", "model": "m" } }),
    );
    for (name, verdict) in samples {
        let scores = json!({ "match": { "value": verdict } });
        let sample = json!({ "id": &name[..1], "epoch": 1, "input": "?", "scores": scores });
        add(&format!("samples/{name}.json"), sample);
    }
    zip.finish().unwrap().into_inner()
}

fn places(bytes: &[u8], wanted: &[u8]) -> Vec<usize> {
    (0..bytes.len())
        .filter(|at| bytes[*at..].starts_with(wanted))
        .collect()
}

/// Has each sample state that it unpacks to `size`.
fn stating(size: u32, mut archive: Vec<u8>) -> Vec<u8> {
    for entry in places(&archive, ENTRY_MARK).into_iter().skip(1) {
        archive[entry + SIZE_OFFSET..][..4].copy_from_slice(&size.to_le_bytes());
    }
    archive
}

#[test]
fn of_a_sample_that_was_logged_twice_the_last_holds() {
    // The writer refuses a name twice, so the second is changed afterwards.
    let mut bytes = archive(&[("a_epoch_1", "I"), ("a_epoch_9", "C")]);
    for at in places(&bytes, b"a_epoch_9") {
        bytes[at..][..9].copy_from_slice(b"a_epoch_1");
    }
    let project = Project::empty();
    project.write("log.eval", bytes);
    import(&project, "log.eval").prints("it finished 1 sample, and its status is `started`");
    assert_eq!(trials(&project, "task success"), ["a true"]);
}

#[test]
fn what_is_too_large_or_no_log_is_refused() {
    let one = || archive(&[("a_epoch_1", "C")]);
    let five = [
        "a_epoch_1",
        "b_epoch_1",
        "c_epoch_1",
        "d_epoch_1",
        "e_epoch_1",
    ];
    let five = archive(&five.map(|name| (name, "C")));
    let project = Project::empty();
    for (bytes, reason) in [
        (stating(257 * MIB, one()), "unpacks to over 256 MiB"),
        (stating(4000 * MIB, five), "unpack to over 16 GiB"),
        (stating(10, one()), "samples/a_epoch_1.json is damaged"),
        (archive(&[("a_epoch_1/events/0", "C")]), "is not a sample"),
        (archive(&[]), "no finished sample"),
        (b"a text".to_vec(), "not a whole log of Inspect"),
    ] {
        project.write("log.eval", bytes);
        refused(&project, "log.eval").says("log.eval").says(reason);
    }
}
