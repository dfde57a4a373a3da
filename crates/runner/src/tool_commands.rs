//! Executes tools of `kind = "command"`: the arguments on stdin, the result on stdout.

use std::collections::HashMap;
use std::time::Duration;

use repeval_core::text::excerpt;
use repeval_core::{Experiment, Tool, ToolKind};
use tokio::io::{AsyncRead, AsyncReadExt, AsyncWriteExt};
use tokio::process::Child;

use crate::process::{Program, kill_group};
use crate::{Error, ReadFile};

const KEPT_OF_STDERR: u64 = 16 << 10;

/// By the tool's name, each with the cap on its output.
#[derive(Default)]
pub(crate) struct ToolCommands(HashMap<String, (Program, u64)>);

impl ToolCommands {
    pub(crate) fn prepare(
        experiment: &Experiment,
        files: ReadFile<'_>,
        allowed: bool,
    ) -> Result<Self, Error> {
        let mut programs = HashMap::new();
        for Tool { spec, kind, .. } in &experiment.tools {
            let is_used = experiment
                .families
                .iter()
                .flat_map(|family| experiment.tools_of(family))
                .any(|used| used.spec == *spec);
            if let (
                ToolKind::Command {
                    command,
                    sandbox,
                    max_output_bytes,
                },
                true,
            ) = (kind, is_used)
            {
                let program = Program::prepare(
                    &format!("the tool `{}`", spec.name),
                    command,
                    *sandbox,
                    files,
                    allowed,
                )?;
                programs.insert(spec.name.clone(), (program, *max_output_bytes));
            }
        }
        Ok(Self(programs))
    }

    pub(crate) async fn execute(
        &self,
        tool: &Tool,
        arguments: &str,
        trial: &str,
    ) -> Result<String, String> {
        let (program, cap) = self
            .0
            .get(&tool.spec.name)
            .ok_or("the tool has no command")?;
        let mut process = tokio::process::Command::from(program.process());
        let mut child = process
            .env("REPEVAL_TRIAL", trial)
            .kill_on_drop(true)
            .spawn()
            .map_err(|error| format!("the tool could not start: {error}"))?;
        let timeout_s = program.command.timeout_s;
        let timeout = Duration::try_from_secs_f64(timeout_s).unwrap_or_default();
        let outcome =
            tokio::time::timeout(timeout, exchange(&mut child, &one_line(arguments), *cap)).await;
        child.id().into_iter().for_each(kill_group);
        outcome.unwrap_or_else(|_| Err(format!("the tool did not finish within {timeout_s} s")))
    }
}

/// The arguments have passed the gate, so they are JSON, or blank for none.
fn one_line(arguments: &str) -> String {
    format!(
        "{}\n",
        serde_json::from_str::<serde_json::Value>(arguments)
            .unwrap_or_else(|_| serde_json::json!({}))
    )
}

async fn exchange(child: &mut Child, input: &str, cap: u64) -> Result<String, String> {
    let (stdin, stdout, stderr) = (child.stdin.take(), child.stdout.take(), child.stderr.take());
    // A tool need not read its input, so a failed write is no fault.
    let write = async {
        if let Some(mut stdin) = stdin {
            let _ = stdin.write_all(input.as_bytes()).await;
        }
        Ok(())
    };
    let output = async {
        let (output, _) = read_up_to(stdout, cap + 1).await;
        if output.len() as u64 > cap {
            Err(format!("the tool printed more than {cap} bytes"))
        } else {
            Ok(output)
        }
    };
    let errors = async {
        let (errors, rest) = read_up_to(stderr, KEPT_OF_STDERR).await;
        if let Some(mut rest) = rest {
            let _ = tokio::io::copy(&mut rest, &mut tokio::io::sink()).await;
        }
        Ok(errors)
    };
    let ((), output, errors) = tokio::try_join!(write, output, errors)?;
    let status = child.wait().await.map_err(|error| error.to_string())?;
    if !status.success() {
        let errors = String::from_utf8_lossy(&errors);
        return Err(format!(
            "the tool failed ({status}): {}",
            excerpt(errors.trim().lines().last().unwrap_or_default(), 300)
        ));
    }
    Ok(String::from_utf8_lossy(&output).trim_end().to_owned())
}

async fn read_up_to<R: AsyncRead + Unpin>(
    mut stream: Option<R>,
    limit: u64,
) -> (Vec<u8>, Option<R>) {
    let mut bytes = Vec::new();
    if let Some(stream) = &mut stream {
        let _ = stream.take(limit).read_to_end(&mut bytes).await;
    }
    (bytes, stream)
}
