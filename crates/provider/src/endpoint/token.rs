//! A bearer token that a command of the user's prints, and that is renewed when it is refused.

use std::process::{ExitStatus, Stdio};
use std::time::Duration;

use repeval_core::text::{ending, one_line};
use secrecy::{ExposeSecret, SecretString};
use tokio::process::Command;
use tokio::sync::Mutex;

use crate::{Exchange, Fault, FaultKind, Redactor};

const TIMEOUT: Duration = Duration::from_secs(60);
/// How much of the end of what a failed command complains is quoted.
const QUOTED_OF_A_COMPLAINT: usize = 400;

#[derive(Debug, thiserror::Error)]
#[error("the command in {variable} {problem}")]
pub struct TokenError {
    variable: &'static str,
    problem: Problem,
}

/// None repeats what the command printed as its output, which may hold a token.
#[derive(Debug, thiserror::Error)]
enum Problem {
    #[error(
        "is not run, since a .env file may have come with a stranger's suite; export the variable \
         in your shell instead"
    )]
    InFile,
    #[error("has a quotation mark that is never closed")]
    Quoting,
    #[error("cannot start ({0}); it is run without a shell, from the PATH")]
    Start(std::io::Error),
    #[error("did not end within {} s; it must not wait for input", TIMEOUT.as_secs())]
    Timeout,
    #[error("failed with {status}: {complaint}")]
    Failed {
        status: ExitStatus,
        complaint: String,
    },
    #[error("must print the token and nothing else")]
    NoToken,
}

pub(crate) struct TokenCommand {
    pub(super) variable: &'static str,
    words: Vec<String>,
    redactor: Redactor,
    /// Held while the command runs, so that calls which are refused together run it once.
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    token: Option<SecretString>,
    /// Counts the tokens so far.
    number: u64,
    /// The token is a renewed one that no call has passed with. If it is refused, age is not why.
    is_unproven: bool,
}

/// A token as one call uses it.
pub(crate) struct Token {
    pub(crate) value: SecretString,
    number: u64,
}

impl TokenCommand {
    /// `redactor` learns each token.
    pub(super) fn new(
        variable: &'static str,
        line: &str,
        is_from_file: bool,
        redactor: Redactor,
    ) -> Result<Self, TokenError> {
        let error = |problem| TokenError { variable, problem };
        if is_from_file {
            return Err(error(Problem::InFile));
        }
        Ok(Self {
            variable,
            words: shlex::split(line).ok_or_else(|| error(Problem::Quoting))?,
            redactor,
            state: Mutex::default(),
        })
    }

    /// Runs the command only for the first.
    pub(crate) async fn token(&self) -> Result<Token, TokenError> {
        let mut state = self.state.lock().await;
        let value = match state.token.clone() {
            Some(value) => value,
            None => state.token.insert(self.fetch().await?).clone(),
        };
        let number = state.number;
        Ok(Token { value, number })
    }

    /// Where `used` was refused and a newer token can be had, the fault becomes one to retry.
    pub(crate) async fn learn_from(&self, exchange: &mut Exchange, used: &Token) {
        let mut state = self.state.lock().await;
        let is_current = state.number == used.number;
        match &mut exchange.reply {
            Err(fault) if fault.kind == FaultKind::BadKey => {
                if is_current && !state.is_unproven {
                    self.renew(&mut state, used, fault).await;
                }
                if state.number != used.number {
                    fault.kind = FaultKind::TokenExpired;
                }
            }
            _ if is_current && exchange.http_status.is_some() => state.is_unproven = false,
            _ => {}
        }
    }

    async fn renew(&self, state: &mut State, refused: &Token, fault: &mut Fault) {
        state.is_unproven = true;
        match self.fetch().await {
            Ok(token) if token.expose_secret() == refused.value.expose_secret() => {}
            Ok(token) => {
                state.token = Some(token);
                state.number += 1;
            }
            Err(error) => fault.message += &format!(" (and {error})"),
        }
    }

    async fn fetch(&self) -> Result<SecretString, TokenError> {
        let variable = self.variable;
        let token = self.run().await;
        let token = token.map_err(|problem| TokenError { variable, problem })?;
        self.redactor.add(variable, &token);
        Ok(token)
    }

    async fn run(&self) -> Result<SecretString, Problem> {
        let (program, arguments) = self.words.split_first().ok_or(Problem::NoToken)?;
        let mut command = Command::new(program);
        command.args(arguments);
        command.stdin(Stdio::null());
        command.kill_on_drop(true);
        let ended = tokio::time::timeout(TIMEOUT, command.output()).await;
        let output = ended
            .map_err(|_| Problem::Timeout)?
            .map_err(Problem::Start)?;
        if !output.status.success() {
            let complaint = self.redactor.text(&String::from_utf8_lossy(&output.stderr));
            return Err(Problem::Failed {
                status: output.status,
                complaint: one_line(&ending(complaint.trim(), QUOTED_OF_A_COMPLAINT)),
            });
        }
        let printed = String::from_utf8_lossy(&output.stdout);
        let token = printed.trim();
        if token.is_empty() || !token.chars().all(|c| c.is_ascii_graphic()) {
            return Err(Problem::NoToken);
        }
        Ok(token.into())
    }
}
