//! Names a web page that came in place of an API's response.

use std::sync::LazyLock;

use regex::Regex;
use repeval_core::text::excerpt;

const QUOTED_TITLE_LENGTH: usize = 80;

static TITLE: LazyLock<Regex> =
    LazyLock::new(|| Regex::new("(?i)<title[^>]*>([^<]+)").expect("the pattern is fixed"));

/// `None` if the body is no markup.
pub(super) fn describe(body: &str) -> Option<String> {
    if !body.starts_with('<') {
        return None;
    }
    let Some(title) = TITLE.captures(body) else {
        return Some("a web page".to_owned());
    };
    let title = excerpt(title[1].trim(), QUOTED_TITLE_LENGTH);
    Some(format!("a web page titled \"{title}\""))
}
