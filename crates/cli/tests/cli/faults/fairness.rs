//! Seeded mixes of faults. Whatever passes by itself must change no rate, and break no budget.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex};

use rand::rngs::ChaCha8Rng;
use rand::{RngExt, SeedableRng};
use repeval_simulator::{Request, Response, Simulator};
use serde_json::json;

use crate::support::*;

const TASKS: usize = 24;
/// As many faults as one request may meet, apart from rate limits, which have no such bound.
const RETRIES: usize = 2;
const MOST_RATE_LIMITS: usize = 4;

/// One seed's provider.
struct Scenario {
    /// For each task, the faults that come before its answer.
    faults: Vec<VecDeque<Fault>>,
    /// For each task, how the model fails it, if it does.
    failures: Vec<Option<Failure>>,
}

#[derive(Clone, Copy)]
enum Fault {
    RateLimit,
    Overload,
    ServerError,
    ProxyPage,
    Reset,
    /// The reply is generated, and so charged, but half of it is lost.
    CutOff,
    BlankBody,
    ErrorInsideSuccess,
}

#[derive(Clone, Copy)]
enum Failure {
    WrongAnswer,
    /// It arrives as an error, and asking again would bring the right answer.
    InvalidGeneration,
    Filtered,
}

/// What the provider has seen and charged.
struct Account {
    scenario: Scenario,
    answered: Vec<bool>,
    cents: u64,
}

impl Scenario {
    fn new(seed: u64, failing_share: f64) -> Self {
        use Fault::*;
        let others = [
            Overload,
            ServerError,
            ProxyPage,
            Reset,
            CutOff,
            BlankBody,
            ErrorInsideSuccess,
        ];
        let ways = [
            Failure::WrongAnswer,
            Failure::InvalidGeneration,
            Failure::Filtered,
        ];
        let mut random = ChaCha8Rng::seed_from_u64(seed);
        let mut scenario = Self {
            faults: Vec::new(),
            failures: Vec::new(),
        };
        for _ in 0..TASKS {
            let mut faults = VecDeque::new();
            for _ in 0..random.random_range(0..=RETRIES) {
                faults.push_back(others[random.random_range(0..others.len())]);
            }
            if random.random_bool(0.1) {
                for _ in 0..random.random_range(1..=MOST_RATE_LIMITS) {
                    faults.push_front(RateLimit);
                }
            }
            scenario.faults.push(faults);
            let way = ways[random.random_range(0..ways.len())];
            let fails = random.random_bool(failing_share);
            scenario.failures.push(fails.then_some(way));
        }
        scenario
    }
}

impl Account {
    fn answer(&mut self, request: &Request) -> Response {
        let task = task_of(request);
        if let Some(fault) = self.scenario.faults[task].pop_front() {
            if matches!(fault, Fault::CutOff) {
                self.cents += 1;
            }
            return fault.response(request);
        }
        let is_second_answer = std::mem::replace(&mut self.answered[task], true);
        let failure = self.scenario.failures[task];
        if !matches!(failure, Some(Failure::Filtered)) {
            self.cents += 1;
        }
        match failure {
            Some(failure) if !is_second_answer => failure.response(request),
            _ => request.reply(RIGHT),
        }
    }
}

impl Fault {
    fn response(self, request: &Request) -> Response {
        match self {
            Self::RateLimit => Response::error(429, "slow down").header("retry-after-ms", "0"),
            Self::Overload => busy(503),
            Self::ServerError => Response::error(500, "oops"),
            Self::ProxyPage => Response::raw(502, "<html>Bad gateway</html>"),
            Self::Reset => Response::dropped(),
            Self::CutOff => request.reply(RIGHT).cut_short(),
            Self::BlankBody => Response::raw(200, "\n"),
            Self::ErrorInsideSuccess => Response::json(
                200,
                &json!({ "error": { "code": 502, "message": "upstream" } }),
            ),
        }
    }
}

impl Failure {
    fn response(self, request: &Request) -> Response {
        match self {
            Self::WrongAnswer => request.reply(WRONG),
            Self::InvalidGeneration => {
                let message = "The model produced invalid content.";
                let error = json!({ "type": "model_error", "message": message });
                Response::json(500, &json!({ "error": error }))
            }
            Self::Filtered => {
                let error = json!({ "code": "content_filter", "message": "blocked" });
                Response::json(400, &json!({ "error": error }))
            }
        }
    }
}

/// Runs with a budget that may not be enough, and then resumes with one that is.
fn check(seed: u64, failing_share: f64) {
    let scenario = Scenario::new(seed, failing_share);
    let failures = scenario.failures.clone();
    let account = Arc::new(Mutex::new(Account {
        scenario,
        answered: vec![false; TASKS],
        cents: 0,
    }));
    let served = account.clone();
    let simulator = Simulator::start(move |request| served.lock().unwrap().answer(request));
    let project = Project::new(&simulator, TASKS);
    project.manifest("", &model_of("openai", "m", &simulator, A_CENT_A_CALL));
    let assert_fair = || {
        for trial in &project.rows("trials") {
            if trial["status"] == "pending" {
                continue;
            }
            let task = task_number(trial);
            let wanted = format!("replied {}", failures[task].is_none());
            assert_eq!(
                fields(trial, "status success"),
                wanted,
                "seed {seed}, t{task}"
            );
        }
    };

    let budget_cents = 10 + seed % 4 * 8;
    let first = format!("{RUN} --retries {RETRIES} --budget 0.{budget_cents}");
    let stopped = Output::of(project.spawn(&first));
    assert!(matches!(stopped.code, Some(0 | 3)), "{}", stopped.stderr);
    let charged_cents = account.lock().unwrap().cents;
    assert!(
        charged_cents <= budget_cents,
        "seed {seed}: {charged_cents}"
    );
    assert_fair();

    project.ok("resume run.db --budget 5 --retry-errors");
    assert_eq!(project.count("trials WHERE status = 'replied'"), TASKS);
    assert_fair();
    let successes = failures.iter().filter(|failure| failure.is_none()).count();
    project
        .ok("report run.db")
        .prints(&format!("% {successes}/{TASKS}"));
}

fn task_number(trial: &serde_json::Value) -> usize {
    let id = fields(trial, "task");
    id.trim_start_matches('t').parse().unwrap()
}

/// The seeds wait side by side, since most of their time is backoff.
fn check_seeds(seeds: std::ops::Range<u64>, failing_share: f64) {
    std::thread::scope(|scope| {
        for seed in seeds {
            scope.spawn(move || check(seed, failing_share));
        }
    });
}

#[test]
fn a_model_that_is_always_right_never_fails_a_trial() {
    check_seeds(0..4, 0.0);
}

#[test]
fn a_model_that_fails_a_known_share_scores_exactly_that() {
    check_seeds(4..8, 0.25);
}
