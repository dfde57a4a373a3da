//! Executes tools of `kind = "command"`: the arguments on stdin, the result on stdout.

use std::collections::HashMap;
use std::io;
use std::process::ExitStatus;

use repeval_core::text::excerpt;
use repeval_core::{Experiment, Tool, ToolKind};
use serde_json::{Value, json};
use tokio::io::{AsyncRead, AsyncReadExt, AsyncWriteExt};
use tokio::process::{Child, ChildStderr, ChildStdin, ChildStdout};

use super::QUOTED_CHARACTERS;
use super::group::Group;
use super::program::{Program, ReadFile};
use crate::error::Error;

const KEPT_OF_STDERR: u64 = 16 << 10;

/// By the tool's name.
pub(crate) struct ToolCommands(HashMap<String, ToolCommand>);

/// The model is told these in place of a result.
#[derive(Debug, thiserror::Error)]
pub(crate) enum ToolError {
    #[error("the tool has no command")]
    NoCommand,
    #[error("the tool could not start: {0}")]
    Start(io::Error),
    #[error("the tool did not finish within {timeout_s} s")]
    Timeout { timeout_s: f64 },
    #[error("the tool printed more than {limit} bytes")]
    TooMuchOutput { limit: u64 },
    #[error("{0}")]
    Wait(io::Error),
    #[error("the tool failed ({status}): {last_line}")]
    Failed {
        status: ExitStatus,
        last_line: String,
    },
}

struct ToolCommand {
    program: Program,
    max_output_bytes: u64,
}

impl ToolCommands {
    pub(crate) fn prepare(
        experiment: &Experiment,
        files: ReadFile<'_>,
        are_allowed: bool,
    ) -> Result<Self, Error> {
        let mut commands = HashMap::new();
        for tool in &experiment.tools {
            let ToolKind::Command {
                command,
                sandbox,
                max_output_bytes,
            } = &tool.kind
            else {
                continue;
            };
            if !is_used(tool, experiment) {
                continue;
            }
            let owner = format!("the tool `{}`", tool.spec.name);
            let command = ToolCommand {
                program: Program::prepare(&owner, command, *sandbox, files, are_allowed)?,
                max_output_bytes: *max_output_bytes,
            };
            commands.insert(tool.spec.name.clone(), command);
        }
        Ok(Self(commands))
    }

    pub(crate) async fn execute(
        &self,
        tool: &Tool,
        arguments: &str,
        trial: &str,
    ) -> Result<String, ToolError> {
        let command = self.0.get(&tool.spec.name).ok_or(ToolError::NoCommand)?;
        let program = &command.program;
        let mut child = tokio::process::Command::from(program.process())
            .env("REPEVAL_TRIAL", trial)
            .kill_on_drop(true)
            .spawn()
            .map_err(ToolError::Start)?;
        let group = child.id().map(Group::led_by);
        let input = one_line(arguments);
        let exchanging = exchange(&mut child, &input, command.max_output_bytes);
        let outcome = tokio::time::timeout(program.timeout(), exchanging).await;
        let has_exited = child.id().is_none();
        if has_exited && let Some(group) = group {
            // It may have started work that is meant to go on.
            group.release();
        }
        let timeout_s = program.command.timeout_s;
        outcome.unwrap_or(Err(ToolError::Timeout { timeout_s }))
    }
}

fn is_used(tool: &Tool, experiment: &Experiment) -> bool {
    experiment
        .families
        .iter()
        .flat_map(|family| experiment.tools_of(family))
        .any(|used| used.spec == tool.spec)
}

/// The arguments have passed the gate, so they are JSON, or blank for none.
fn one_line(arguments: &str) -> String {
    let arguments: Value = serde_json::from_str(arguments).unwrap_or_else(|_| json!({}));
    format!("{arguments}\n")
}

async fn exchange(child: &mut Child, input: &str, limit: u64) -> Result<String, ToolError> {
    let ((), output, errors) = tokio::try_join!(
        write_input(child.stdin.take(), input),
        read_output(child.stdout.take(), limit),
        read_errors(child.stderr.take()),
    )?;
    let status = child.wait().await.map_err(ToolError::Wait)?;
    if !status.success() {
        let last_line = errors.trim().lines().last().unwrap_or_default();
        let last_line = excerpt(last_line, QUOTED_CHARACTERS).into_owned();
        return Err(ToolError::Failed { status, last_line });
    }
    Ok(output.trim_end().to_owned())
}

async fn write_input(stdin: Option<ChildStdin>, input: &str) -> Result<(), ToolError> {
    if let Some(mut stdin) = stdin {
        // A tool need not read its input, so a failed write is no fault.
        let _ = stdin.write_all(input.as_bytes()).await;
    }
    Ok(())
}

async fn read_output(stdout: Option<ChildStdout>, limit: u64) -> Result<String, ToolError> {
    let Some(mut stdout) = stdout else {
        return Ok(String::new());
    };
    let output = read_up_to(&mut stdout, limit + 1).await;
    if output.len() as u64 > limit {
        return Err(ToolError::TooMuchOutput { limit });
    }
    Ok(String::from_utf8_lossy(&output).into_owned())
}

async fn read_errors(stderr: Option<ChildStderr>) -> Result<String, ToolError> {
    let Some(mut stderr) = stderr else {
        return Ok(String::new());
    };
    // Only the end is kept, since that says why a tool failed.
    let mut errors: Vec<u8> = Vec::new();
    loop {
        let more = read_up_to(&mut stderr, KEPT_OF_STDERR).await;
        if more.is_empty() {
            break;
        }
        let surplus = errors.len().saturating_sub(KEPT_OF_STDERR as usize);
        errors.drain(..surplus);
        errors.extend(more);
    }
    Ok(String::from_utf8_lossy(&errors).into_owned())
}

async fn read_up_to(stream: impl AsyncRead + Unpin, limit: u64) -> Vec<u8> {
    let mut bytes = Vec::new();
    let _ = stream.take(limit).read_to_end(&mut bytes).await;
    bytes
}
