//! The use cases can be driven without the binary.

use std::sync::mpsc;

use repeval::event::Note;
use repeval::ops::{self, InitError, InitOptions, OwnFiles, Start, TaskFile, ValidateOptions};
use repeval::suite::SuiteOptions;
use repeval::{Error, Event, Events};

const SCHEMA: &str = r#"{"type":"object","properties":{"team":{"enum":["billing","sales"]}}}"#;
const TASKS: &str = "id,text,expect.team\nt1,A refund,billing\nt2,A quote,sales\n";

#[tokio::test]
async fn a_suite_is_made_and_planned_with_typed_events_results_and_errors() {
    let scratch = tempfile::tempdir().unwrap();
    let folder = scratch.path().join("suite");
    let schema = scratch.path().join("schema.json");
    let tasks = scratch.path().join("tasks.csv");
    std::fs::write(&schema, SCHEMA).unwrap();
    std::fs::write(&tasks, TASKS).unwrap();
    let (sender, heard) = mpsc::channel();
    let events = Events::new(move |event| sender.send(event).unwrap());

    let options = InitOptions {
        folder: folder.clone(),
        start: Start::Own(OwnFiles {
            schema,
            tasks: Some(TaskFile {
                path: tasks,
                settings: Default::default(),
            }),
        }),
    };
    assert_eq!(ops::init(options, &events).await.unwrap().tasks, 2);
    let first = heard.try_recv().unwrap();
    assert!(matches!(first, Event::Note(Note::Surveyed(survey)) if survey.inputs == ["text"]));

    let starter = InitOptions {
        folder: folder.clone(),
        start: Start::Example,
    };
    let refused = ops::init(starter, &events).await;
    assert!(matches!(refused, Err(Error::Init(InitError::Exists(_)))));

    let options = ValidateOptions {
        suite: SuiteOptions {
            path: folder,
            models: vec!["ollama/never-called".to_owned()],
            repeats: Some(5),
            ..SuiteOptions::default()
        },
        allow_commands: false,
    };
    let plan = ops::validate(options, &events).await.unwrap().plan;
    assert_eq!(plan.experiment.cells.len(), 2);
    assert_eq!(plan.trials, 2 * 2 * 5);
}
