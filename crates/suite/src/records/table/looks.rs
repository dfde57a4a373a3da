//! What the words of a title suggest that its column holds.

use super::layout::LABEL_WORDS;

/// Anywhere in a title, these mark a label or some system's output.
const ANSWER_WORDS: &str = "actual answer answers completion correct expect expected gold golden \
    groundtruth ideal label labels output outputs pred predicted prediction reply response \
    solution truth verdict";
/// These do so only by themselves, since `Target language` is an input.
const ANSWER_TITLES: &str = "assert choices class reference result target";
const NOTE_TITLES: &str = "comment note remark";
const NOTE_WORDS: &str = "annotator comments explanation labeler labeller notes qa rationale \
    remarks reviewer";
/// As in `Checked by`.
const LABELLING_VERBS: &str = "annotated checked labeled labelled reviewed verified";
const ROW_NUMBER_TITLES: [&str; 6] = ["", "no", "nr", "row", "index", "unnamed 0"];
/// At the end of the name of a log's field.
const LOG_ENDINGS: &str = "at cost duration env host id ip latency level method model ms path \
    status stream temperature time timestamp tokens ts usd uuid version";
/// What a log has below one of these is about the request, and no part of it.
const LOG_SECTIONS: &str = "headers meta metadata usage";

pub(super) fn like_an_answer(title: &str) -> bool {
    let is_answer_title = |part: &str| is_among(&words(part).join("_"), ANSWER_TITLES);
    has_word_among(title, ANSWER_WORDS) || title.split('.').any(is_answer_title)
}

/// Whether it says that the column holds the right answer, and not just some answer.
pub(super) fn like_a_label(title: &str) -> bool {
    let words = words(title);
    let is_marked = |word: &String| LABEL_WORDS.contains(&word.as_str());
    words.iter().any(is_marked) || words == ["answer"]
}

pub(super) fn like_notes(title: &str) -> bool {
    is_among(&words(title).join("_"), NOTE_TITLES)
        || has_word_among(title, NOTE_WORDS)
        || has_word_among(title, LABELLING_VERBS)
}

/// `#` has no word at all.
pub(super) fn like_row_numbers(title: &str) -> bool {
    ROW_NUMBER_TITLES.contains(&words(title).join(" ").as_str())
}

/// As `Ticket ID` or `Case #`.
pub(super) fn like_ids(title: &str) -> bool {
    let ends_in_id = words(title).last().is_some_and(|word| word == "id");
    ends_in_id || (title.ends_with('#') && !like_row_numbers(title))
}

pub(super) fn like_log_bookkeeping(title: &str) -> bool {
    let ending = words(title).pop().unwrap_or_default();
    is_among(&ending, LOG_ENDINGS) || title.split('.').any(|key| is_among(key, LOG_SECTIONS))
}

/// In lower case. A capital after a small letter starts a word too.
fn words(title: &str) -> Vec<String> {
    let mut spaced = String::new();
    for character in title.chars() {
        if character.is_uppercase() && spaced.ends_with(char::is_lowercase) {
            spaced.push(' ');
        }
        spaced.push(character);
    }
    let words = spaced.split(|c: char| !c.is_alphanumeric());
    let words = words.filter(|word| !word.is_empty());
    words.map(str::to_lowercase).collect()
}

fn has_word_among(title: &str, list: &str) -> bool {
    words(title).iter().any(|word| is_among(word, list))
}

fn is_among(word: &str, list: &str) -> bool {
    list.split(' ').any(|listed| listed == word)
}
