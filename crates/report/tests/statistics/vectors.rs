//! Each method against `vectors.jsonl`, in which a task is `[family, passed, n]`.

use indexmap::IndexSet;
use repeval_report::statistics::{
    self, Counted, Difference, Flag, Interval, NoWorse, Pilot, Unit, least_clusters,
};
use serde_json::{Value, json};

const TOLERANCE: f64 = 1e-6;

#[test]
fn every_method_matches_its_vectors() {
    let lines: Vec<&str> = include_str!("vectors.jsonl").lines().collect();
    assert_eq!(lines.len(), 60);
    for line in lines {
        let vector: Value = serde_json::from_str(line).unwrap();
        let found = compute(vector["method"].as_str().unwrap(), &vector["input"]);
        let name = &vector["name"];
        assert!(is_close(&found, &vector["expected"]), "{name}: {found}");
    }
}

#[test]
fn ruling_out_five_points_takes_56_tasks_and_28_families() {
    assert_eq!(least_clusters(Unit::Task, 0.05), 56);
    assert_eq!(least_clusters(Unit::Cluster, 0.05), 28);
}

#[test]
fn more_tasks_narrow_the_interval_smoothly_at_any_size() {
    for count in [660, 668, 1998, 2004, 200_000] {
        // Half the tasks always pass, and the others never do.
        let task = |index: u32| Counted {
            cluster: None,
            passed: f64::from(index % 2 * 3),
            n: 3.0,
        };
        let tasks: Vec<Counted> = (0..count).map(task).collect();
        let found = statistics::estimate(&tasks).unwrap().interval;
        let continuity = 0.8 / f64::from(count);
        let scaled_width = (found.high - found.low - continuity) * f64::from(count).sqrt();
        assert!(
            (scaled_width - 1.96).abs() < 0.007,
            "{count}: {scaled_width}"
        );
    }
}

fn compute(method: &str, input: &Value) -> Value {
    let paired = || (tasks(&input["new"]), tasks(&input["base"]));
    match method {
        "rate" => rate(input),
        "f1" => {
            let found = statistics::estimate_f1(&f1_counts(&input["counts"]));
            json!(found.map(|found| interval(found.interval)))
        }
        "difference" => {
            let (new, base) = paired();
            json!(statistics::difference(&new, &base).map(with_p))
        }
        "holm" => json!(statistics::holm(&numbers(&input["ps"]))),
        "ranks" => ranks(&input["cells"]),
        "detectable" => {
            let (new, base) = paired();
            json!(Pilot::new(&new, &base).and_then(|pilot| pilot.detectable()))
        }
        "tasks_needed" => {
            let (new, base) = paired();
            let factor = number(&input["repeats"]) / new[0].n;
            let wanted = number(&input["wanted"]);
            json!(Pilot::new(&new, &base).map(|pilot| pilot.tasks_needed(wanted, factor)))
        }
        "flags" => {
            let flags = statistics::flags(&differences(&input["rows"]));
            flags.into_iter().map(sign).collect()
        }
        "gate" => {
            let rows = differences(&input["rows"]);
            let outcomes = statistics::no_worse(&rows, number(&input["margin"]));
            json!(outcomes.into_iter().max().unwrap_or(NoWorse::Undecided))
        }
        "corrected" => {
            let [all, passed, failed] =
                ["judged", "judge_passed", "judge_failed"].map(|key| tasks(&input[key]));
            json!(statistics::corrected(&all, &passed, &failed).map(interval))
        }
        other => panic!("no method {other}"),
    }
}

fn rate(input: &Value) -> Value {
    let tasks = tasks(&input["tasks"]);
    let found = if input["graded"] == true {
        statistics::estimate_mean(&tasks)
    } else {
        statistics::estimate(&tasks)
    };
    json!(found.map(|found| interval(found.interval)))
}

fn ranks(cells: &Value) -> Value {
    let cells = cells.as_object().unwrap();
    let counts: Vec<Vec<Counted>> = cells.values().map(tasks).collect();
    let ranges = statistics::rank_ranges(&counts);
    let named = cells.keys().zip(ranges);
    named
        .map(|(name, range)| (name.clone(), json!([range.low, range.high])))
        .collect()
}

fn tasks(list: &Value) -> Vec<Counted> {
    let mut families = IndexSet::new();
    let mut tasks = Vec::new();
    for task in list.as_array().unwrap() {
        let family = task[0].as_str().map(|name| families.insert_full(name).0);
        tasks.push(Counted {
            cluster: family.map(|index| index as u32),
            passed: number(&task[1]),
            n: number(&task[2]),
        });
    }
    tasks
}

/// Each item has a family, and then true positives, false positives and false negatives.
fn f1_counts(list: &Value) -> Vec<Counted> {
    let mut counts = tasks(list);
    for (task, item) in counts.iter_mut().zip(list.as_array().unwrap()) {
        task.passed = 2.0 * number(&item[1]);
        task.n = task.passed + number(&item[2]) + number(&item[3]);
    }
    counts
}

fn differences(rows: &Value) -> Vec<Difference> {
    let difference = |row: &Value| Difference {
        interval: Interval {
            rate: number(&row["value"]),
            low: number(&row["low"]),
            high: number(&row["high"]),
        },
        p: number(&row["p"]),
        clusters: 0,
        unit: Unit::Task,
    };
    rows.as_array().unwrap().iter().map(difference).collect()
}

fn interval(found: Interval) -> Value {
    json!({ "value": found.rate, "low": found.low, "high": found.high })
}

fn with_p(found: Difference) -> Value {
    let mut value = interval(found.interval);
    value["p"] = json!(found.p);
    value
}

fn sign(flag: Flag) -> i32 {
    match flag {
        Flag::Lower => -1,
        Flag::NotShown => 0,
        Flag::Higher => 1,
    }
}

fn number(value: &Value) -> f64 {
    value.as_f64().unwrap()
}

fn numbers(list: &Value) -> Vec<f64> {
    list.as_array().unwrap().iter().map(number).collect()
}

fn is_close(found: &Value, expected: &Value) -> bool {
    match (found, expected) {
        (Value::Number(_), Value::Number(_)) => {
            (number(found) - number(expected)).abs() < TOLERANCE
        }
        (Value::Array(found), Value::Array(expected)) => {
            found.len() == expected.len() && found.iter().zip(expected).all(|(a, b)| is_close(a, b))
        }
        (Value::Object(_), Value::Object(expected)) => expected
            .iter()
            .all(|(key, value)| is_close(&found[key], value)),
        _ => found == expected,
    }
}
