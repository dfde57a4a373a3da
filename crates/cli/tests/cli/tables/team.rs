//! A team with a schema and a file of its own, which it hands to `init`.

use repeval_simulator::Simulator;
use serde_json::{Value, json};

use crate::support::*;

pub(super) struct Team {
    pub(super) project: Project,
    pub(super) simulator: Simulator,
    file: &'static str,
}

impl Team {
    /// Its model always replies `RIGHT`.
    pub(super) fn with(file: &'static str, content: impl AsRef<[u8]>) -> Self {
        Self::served_by(always_right(), file, content)
    }

    pub(super) fn served_by(
        simulator: Simulator,
        file: &'static str,
        content: impl AsRef<[u8]>,
    ) -> Self {
        let item = json!({
            "type": "object",
            "properties": { "sku": { "type": "string" }, "size": { "type": ["string", "null"] } },
        });
        let schema = json!({
            "type": "object",
            "properties": {
                "team": { "enum": ["billing", "sales", "account_access"] },
                "amount": { "type": "number" },
                "order": { "type": ["string", "null"] },
                "items": { "type": "array", "items": item },
            },
        });
        let project = Project::empty();
        project
            .write_json("schema.json", &schema)
            .write(file, content)
            .write(".env", format!("VLLM_BASE_URL={}", simulator.base_url()));
        Self {
            project,
            simulator,
            file,
        }
    }

    #[track_caller]
    pub(super) fn init_exits(&self, code: i32, flags: &str) -> Output {
        let command = format!(
            "init suite --schema schema.json --tasks {} {flags}",
            self.file
        );
        self.project.exits(code, &command)
    }

    #[track_caller]
    pub(super) fn init(&self, flags: &str) -> Output {
        self.init_exits(0, flags)
    }

    /// Into `run.db`, in place of any earlier run.
    #[track_caller]
    pub(super) fn run(&self) -> Output {
        let earlier = self.project.path("run.db");
        if earlier.exists() {
            std::fs::remove_file(earlier).unwrap();
        }
        self.project
            .ok("run suite --model vllm/x --repeats 1 --out run.db")
    }

    /// Runs the suite. Gives each task's input and labels, in order of the input.
    #[track_caller]
    pub(super) fn tasks(&self) -> Value {
        self.run();
        self.stored("json_array(json(input), json(expect))")
    }

    /// A value for each task of the last run, in order of the input.
    #[track_caller]
    pub(super) fn stored(&self, value: &str) -> Value {
        let list: String = self.project.query(&format!(
            "SELECT json_group_array({value})
             FROM (SELECT * FROM trials WHERE condition = 'prompt' ORDER BY input)"
        ));
        serde_json::from_str(&list).unwrap()
    }

    #[track_caller]
    pub(super) fn never_sent(&self, words: &str) {
        let bodies = bodies(&self.simulator);
        assert!(!bodies.is_empty());
        assert!(bodies.iter().all(|body| !body.contains(words)), "{words}");
    }
}

/// Two tickets, as most of the files here hold them.
pub(super) fn two_tickets() -> Value {
    json!([
        [{ "text": "Charged twice" }, { "team": "billing" }],
        [{ "text": "Ten seats" }, { "team": "sales" }],
    ])
}
