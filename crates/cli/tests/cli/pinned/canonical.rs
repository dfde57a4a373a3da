//! Forms of output that are the same on every machine, and that a person can review.

use std::fs::File;
use std::path::Path;

use parquet::file::reader::{FileReader, SerializedFileReader};
use quick_xml::events::{BytesStart, Event};
use quick_xml::{Reader, XmlVersion};

/// A fraction of more digits than this is a float in full, and not money or a time.
const MOST_EXACT_DIGITS: usize = 12;

const ABRIDGED_LINES: usize = 3;
const ABRIDGED_LINE_CHARS: usize = 1500;

/// Rounds floats to 9 places, since their last digits depend on the machine's mathematics library.
pub(super) fn round_floats(text: &str) -> String {
    let is_numeric = |character: char| character.is_ascii_digit() || character == '.';
    let mut rounded = String::new();
    let mut rest = text;
    while let Some(start) = rest.find(is_numeric) {
        let (before, from_number) = rest.split_at(start);
        let after = from_number.trim_start_matches(is_numeric);
        rounded += before;
        rounded += &round_float(&from_number[..from_number.len() - after.len()]);
        rest = after;
    }
    rounded + rest
}

fn round_float(number: &str) -> String {
    let places = number.split_once('.').map_or(0, |(_, digits)| digits.len());
    match number.parse::<f64>() {
        Ok(float) if places > MOST_EXACT_DIGITS => {
            let rounded: f64 = format!("{float:.9}").parse().unwrap();
            format!("{rounded:?}")
        }
        _ => number.to_owned(),
    }
}

/// The start of a long text, and a hash that holds the rest.
pub(super) fn abridge(text: &str) -> String {
    let mut abridged = String::new();
    for line in text.lines().take(ABRIDGED_LINES) {
        abridged.extend(line.chars().take(ABRIDGED_LINE_CHARS));
        abridged.push('\n');
    }
    let lines = text.lines().count();
    let hash = repeval_core::sha256(text);
    format!("{abridged}[{lines} lines in all, with the SHA-256 {hash}]\n")
}

/// A page without the style and the script that every page has.
pub(super) fn html(page: &str) -> String {
    let page = elide(page, "<style>", "</style>");
    let page = elide(&page, "<script>", "</script>");
    elide(&page, r#"<script type="module">"#, "</script>")
}

/// Empties the first element that has these tags.
fn elide(page: &str, start: &str, end: &str) -> String {
    let Some((before, rest)) = page.split_once(start) else {
        return page.to_owned();
    };
    let (_, after) = rest.split_once(end).unwrap();
    format!("{before}{start}…{end}{after}")
}

/// What a reader of JUnit sees, however it was written: the elements, their sorted attributes and
/// their decoded text. The root's totals follow from the rest, and are left out.
pub(super) fn junit(xml: &str) -> String {
    let mut reader = Reader::from_str(xml);
    reader.config_mut().expand_empty_elements = true;
    let mut outline = String::new();
    let mut depth = 0;
    let mut text = String::new();
    loop {
        match reader.read_event().unwrap() {
            Event::Start(element) => {
                outline += &format!("{}{}\n", "  ".repeat(depth), describe(&element));
                depth += 1;
                text.clear();
            }
            Event::End(_) => {
                if !text.trim().is_empty() {
                    outline += &format!("{}{text:?}\n", "  ".repeat(depth));
                }
                depth -= 1;
                text.clear();
            }
            Event::Text(part) => text += &part.xml10_content(),
            Event::CData(part) => text += &part.xml10_content(),
            Event::GeneralRef(name) => {
                let reference = format!("&{};", name.xml10_content());
                text += &quick_xml::escape::unescape(&reference).unwrap();
            }
            Event::Eof => return outline,
            _ => {}
        }
    }
}

fn describe(element: &BytesStart<'_>) -> String {
    let name = element.name().into_inner();
    let mut attributes = Vec::new();
    for attribute in element.attributes().map(Result::unwrap) {
        let key = attribute.key.into_inner();
        let is_total = name == "testsuites" && key != "name";
        if !is_total {
            let value = attribute.normalized_value(XmlVersion::Explicit1_0).unwrap();
            attributes.push(format!(" {key}={value:?}"));
        }
    }
    attributes.sort();
    format!("{name}{}", attributes.concat())
}

/// A line with the columns and their types, and a line for each row.
pub(super) fn parquet(path: &Path) -> String {
    let reader = SerializedFileReader::new(File::open(path).unwrap()).unwrap();
    let mut schema = Vec::new();
    parquet::schema::printer::print_schema(&mut schema, reader.metadata().file_metadata().schema());
    let schema = String::from_utf8(schema).unwrap();

    let mut lines = schema.split_whitespace().collect::<Vec<_>>().join(" ") + "\n";
    for row in reader.get_row_iter(None).unwrap() {
        lines += &format!("{:?}\n", row.unwrap().into_columns());
    }
    lines
}
