//! The formats that a report is written in.

use repeval_simulator::Simulator;

use super::mixed_run;
use crate::support::*;

/// A name for a scoring, with characters that mean something in each format.
const HOSTILE_NAME: &str = "<b>_x_|$%&</b>";

struct Form {
    format: &'static str,
    /// How it must write `HOSTILE_NAME`.
    escaped_name: &'static str,
    /// Whether a reader would take `<b>` in it for a tag.
    has_tags: bool,
}

const FORMS: [Form; 6] = [
    Form {
        format: "text",
        escaped_name: HOSTILE_NAME,
        has_tags: false,
    },
    Form {
        format: "json",
        escaped_name: HOSTILE_NAME,
        has_tags: false,
    },
    Form {
        format: "md",
        escaped_name: r"\<b\>\_x\_\|\$%\&\</b\>",
        has_tags: true,
    },
    Form {
        format: "latex",
        escaped_name: r"<b>\_x\_|\$\%\&</b>",
        has_tags: false,
    },
    Form {
        format: "html",
        escaped_name: "&lt;b&gt;_x_|$%&amp;&lt;/b&gt;",
        has_tags: true,
    },
    Form {
        format: "junit",
        escaped_name: "&lt;b&gt;_x_|$%&amp;&lt;/b&gt;",
        has_tags: true,
    },
];

#[test]
fn every_form_is_the_same_each_time_and_keeps_foreign_text_inert() {
    let project = mixed_run();
    let verifier = format!(
        "
        format = 1
        name = '{HOSTILE_NAME}'
        tolerate = ['bound']
        "
    );
    project.write_text("v.toml", &verifier);
    project.ok("rescore run.db --verifier v.toml");

    for form in FORMS {
        let command = format!(
            "report run.db --format {} --scoring {HOSTILE_NAME}",
            form.format
        );
        let report = project
            .ok(&command)
            .prints(form.escaped_name)
            .prints("post")
            .never_prints("\u{1b}");
        assert_eq!(project.ok(&command).stdout, report.stdout);
        if form.has_tags {
            report.never_prints("<b>x</b>");
        }
    }
}

#[test]
fn an_xml_file_gets_junit_which_tells_failures_from_errors() {
    let project = mixed_run();
    project.ok("report run.db -o report.xml");
    let counts = r#"tests="10" skipped="0" errors="1" failures="5""#;
    assert!(project.read("report.xml").contains(counts));
}

#[test]
fn text_fits_a_hundred_columns_whatever_the_names() {
    let simulator = Simulator::start(|request| match task_of(request) {
        0 => request.reply(r#"{"a-very-long-unknown-field-name-from-the-model": 1}"#),
        _ => request.reply(RIGHT),
    });
    let model = model(&"long-model-name-".repeat(5), &simulator, "");
    let condition = "
        [conditions.a-rather-long-name-for-a-condition]
        output = 'prompt_only'
        repairs = 1
    ";
    let project = Project::new(&simulator, 3);
    project.manifest("repeats = 2", &(model + condition));
    project.ok(RUN);

    let report = project
        .ok("report run.db --by model,condition,family,task")
        .prints("long-model-name-");
    for line in report.stdout.lines() {
        assert!(line.chars().count() <= 100, "{line}");
    }
}

#[test]
fn every_form_carries_the_verdicts_of_its_gates() {
    let project = mixed_run();
    let gates = "--gate success>=0.9 --gate success>=0.1";
    let report = |form: &str| project.exits(1, &format!("report run.db {gates} --format {form}"));
    for form in ["text", "md", "latex", "html", "latex --pivot model"] {
        report(form).prints("=0.9 fails").prints("=0.1 holds");
    }
    let gates = fields_of_each(items(&report("json").json()["gates"]), "gate");
    assert_eq!(gates, ["success>=0.9", "success>=0.1"]);
    report("junit").prints(r#"name="gates" tests="2" skipped="0" errors="0" failures="1""#);
}

#[test]
fn open_hands_a_page_to_the_browser_and_keeps_the_exit_code() {
    let project = mixed_run();
    project.write(
        "browser.sh",
        r#"cp "${1#file://}" draft && mv draft seen.html"#,
    );
    let browser = format!("sh {}", project.path("browser.sh").display());
    let cases = [
        ("report run.db --gate success>=1", 1, "repeval · Report"),
        ("report run.db -o named.html", 0, "repeval · Report"),
        ("compare run.db run.db", 0, "repeval · Comparison"),
        ("history run.db --dir .", 0, "repeval · History"),
    ];
    for (arguments, code, kind) in cases {
        let mut command = project.command(&format!("{arguments} --open"));
        command.env("BROWSER", &browser);
        command.env("TMPDIR", project.path(""));
        let output = Output::of(command.spawn().unwrap()).exits(code);
        assert_eq!(output.says("Opened").stdout, "");
        wait_until(|| project.path("seen.html").exists());
        assert!(project.read("seen.html").contains(kind), "{arguments}");
        std::fs::remove_file(project.path("seen.html")).unwrap();
    }
}

#[test]
fn without_a_browser_open_says_where_the_page_is() {
    let project = mixed_run();
    project
        .with_variable("PATH", "", "report run.db -o page.html --open")
        .exits(0)
        .says("the page is page.html");
    assert!(project.read("page.html").contains("What was found"));
}
