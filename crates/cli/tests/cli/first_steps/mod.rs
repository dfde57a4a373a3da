//! What a new user meets first: `init`, completions, and hints.

pub(crate) mod bfcl;
mod hints;
mod hosted;
mod init;

use crate::support::*;

#[test]
fn each_shell_has_completions() {
    for shell in ["bash", "zsh", "fish", "powershell"] {
        Project::empty()
            .ok(&format!("completions {shell}"))
            .prints("rescore")
            .prints("retry-errors");
    }
}
