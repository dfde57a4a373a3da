"""Has Inspect, promptfoo and lm-evaluation-harness log the tasks in `peers/`.

Each calls a scripted model on loopback. It runs in a scratch folder that is also its
home, with none of this machine's keys, and with no telemetry, update check, sharing or
hub. A file in `peers/` for each language keeps it from reaching any other host.
"""

import os
import shutil
import subprocess
from pathlib import Path

from harness import require, serve
from peer_model import Model

TASKS = Path(__file__).parent / "peers"
OFFLINE = {
    "DO_NOT_TRACK": "1",
    "HF_DATASETS_OFFLINE": "1",
    "HF_HUB_DISABLE_TELEMETRY": "1",
    "HF_HUB_OFFLINE": "1",
    "PROMPTFOO_DISABLE_REMOTE_GENERATION": "1",
    "PROMPTFOO_DISABLE_SHARING": "1",
    "PROMPTFOO_DISABLE_TELEMETRY": "1",
    "PROMPTFOO_DISABLE_UPDATE": "1",
    # Otherwise, promptfoo exits with an error when a reply fails a test.
    "PROMPTFOO_FAILED_TEST_EXIT_CODE": "0",
}


class Peers:
    def __init__(self, tools: Path, folder: Path) -> None:
        """`tools` is where `install-peers` put them. The logs go to `folder`."""
        self.tools = tools
        self.folder = folder
        shutil.copytree(TASKS, folder, dirs_exist_ok=True)

    def inspect(self, *logs: str, **environment: str) -> None:
        """`peers/inspect_tasks.py` says what the name of a log means."""
        python = self.tools / "inspect/bin/python"
        with serve(Model()) as address:
            environment |= {"SIMULATED_BASE_URL": address, "SIMULATED_API_KEY": "none"}
            self.run([python, "inspect_tasks.py", *logs], environment)

    def old_inspect(self, *logs: str) -> None:
        """A release from before zstd, which shares the newer one's libraries."""
        self.inspect(*logs, PYTHONPATH=f"{self.folder}:{self.tools / 'inspect-old'}")

    def promptfoo(self, *runs: list[str]) -> None:
        """Each run is a list of options. Later runs find earlier replies cached."""
        node = self.tools / "node22/bin/node"
        program = self.tools / "promptfoo/node_modules/.bin/promptfoo"
        command = [str(node), "--import", "./loopback_only.mjs", str(program), "eval"]
        command += ["--config", "promptfoo.yaml", "--no-share"]
        with serve(Model()) as address:
            environment = {"OPENAI_BASE_URL": address, "OPENAI_API_KEY": "none"}
            for options in runs:
                self.run([*command, *options], environment)

    def lm_eval_generation(self) -> None:
        kind = ["--model", "local-chat-completions", "--apply_chat_template"]
        self.lm_eval(kind, "lm_eval_sums.yaml,lm_eval_votes.yaml", "/chat/completions")

    def lm_eval_choices(self) -> None:
        kind = ["--model", "local-completions"]
        self.lm_eval(
            kind, "lm_eval_choices.yaml", "/v1/completions,tokenizer_backend=remote"
        )

    def lm_eval(self, kind: list[str], tasks: str, endpoint: str) -> None:
        command = [str(self.tools / "lm-eval/bin/lm-eval"), "run", *kind]
        command += ["--tasks", tasks]
        command += ["--log_samples", "--output_path", "."]
        with serve(Model()) as address:
            model = f"model=simulated/strong,base_url={address}{endpoint}"
            self.run([*command, "--model_args", model], {})

    def run(self, command: list[str | Path], environment: dict[str, str]) -> None:
        home = str(self.folder)
        usual = {"PATH": os.defpath, "HOME": home, "PYTHONPATH": home} | OFFLINE
        done = subprocess.run(
            command,
            cwd=self.folder,
            env=usual | environment,
            capture_output=True,
            text=True,
            check=False,
        )
        require(done.returncode == 0, f"{command}:\n{done.stdout}{done.stderr}")
        refused = self.folder / "refused.txt"
        if refused.exists():
            require(False, f"{command} tried to reach:\n{refused.read_text()}")
