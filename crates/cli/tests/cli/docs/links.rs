//! Follows every link within the repository, down to its heading.

use std::path::{Path, PathBuf};

use super::{Page, collect_markdown};
use crate::support::repository;

#[test]
fn every_link_leads_somewhere_and_every_page_is_linked() {
    let mut pages = Page::all();
    let mut of_suites = Vec::new();
    collect_markdown(&repository("suites"), &mut of_suites);
    of_suites.retain(|path| path.ends_with("README.md"));
    pages.extend(of_suites.into_iter().map(Page::read));

    let mut reached = Vec::new();
    let mut broken = Vec::new();
    for page in &pages {
        for link in links(page) {
            match follow(&page.path, link) {
                Some(path) => reached.push(path),
                None => broken.push(format!("{}: {link}", page.path.display())),
            }
        }
    }
    assert_eq!(broken, [""; 0]);

    let examples = repository("docs/examples");
    for page in Page::all() {
        let is_reached = reached.contains(&page.path.canonicalize().unwrap());
        assert!(
            is_reached || page.path.starts_with(&examples),
            "{:?}",
            page.path
        );
    }
}

fn links(page: &Page) -> impl Iterator<Item = &str> {
    let after_openings = page.text.split("](").skip(1);
    after_openings
        .filter_map(|rest| Some(rest.split_once(')')?.0))
        .filter(|link| !link.contains("://"))
}

/// The file that the link leads to, if it is there and has the link's heading.
fn follow(from: &Path, link: &str) -> Option<PathBuf> {
    let (file, anchor) = link.split_once('#').unwrap_or((link, ""));
    let path = match file {
        "" => from.to_owned(),
        file => from.parent()?.join(file),
    };
    let path = path.canonicalize().ok()?;
    if anchor.is_empty() {
        return Some(path);
    }
    let page = Page::read(path);
    let mut headings = page.text.lines().filter(|line| line.starts_with('#'));
    let has_heading = headings.any(|heading| anchor_of(heading) == anchor);
    has_heading.then_some(page.path)
}

/// As GitHub makes it.
fn anchor_of(heading: &str) -> String {
    let is_kept = |c: &char| c.is_alphanumeric() || matches!(c, ' ' | '-' | '_');
    let words: String = heading.chars().filter(is_kept).collect();
    words.trim().to_lowercase().replace(' ', "-")
}
