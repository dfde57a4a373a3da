//! One function a command, each in a module with its options, its result and its errors.

mod check;
mod compare;
mod export;
mod history;
mod import;
mod init;
mod judge;
mod launch;
mod list;
mod merge;
mod probe;
mod report;
mod rescore;
mod resume;
mod review;
mod run;
mod schema;
mod show;
mod unpack;
mod validate;
mod verify;

pub use check::{CheckError, CheckOptions, CheckSummary, Doubt, RecordError, check};
pub(crate) use compare::mention_later_scoring;
pub use compare::{CompareOptions, Selector, compare, plan};
pub use export::{ExportError, ExportOptions, export};
pub use history::{HistoryError, HistoryOptions, history};
pub use import::{ImportError, ImportOptions, import};
pub use init::{
    InitError, InitOptions, InitSummary, OwnFiles, OwnTarget, Start, TargetError, TargetKind,
    TaskFile, init,
};
pub use judge::{
    CalibrateOptions, Calibrated, Disagreement, Dissent, JudgeError, JudgeOptions, Judged,
    JudgingOptions, Measurement, calibrate_judge, judge,
};
pub use launch::{ClosingReport, LaunchOptions, RunSummary};
pub use list::{ListedRun, list};
pub use merge::{Difference, MergeError, MergeOptions, MissingShards, merge};
pub use probe::{Change, ProbeError, ProbeOptions, ProbedModel, probe};
pub use report::{ReportOptions, report};
pub use rescore::{LabelFile, RescoreError, RescoreOptions, rescore};
pub use resume::{ResumeOptions, resume};
pub use review::{
    DraftError, DraftOptions, DraftSummary, ImportSummary, ReviewExportError, ReviewExportOptions,
    ReviewImportError, ReviewImportOptions, SheetSummary, draft_labels, export_review,
    import_review,
};
pub use run::{MovedModel, RunError, RunOptions, run};
pub use schema::{
    FitOptions, FitSummary, FixturesOptions, FixturesSummary, SUITE_SCHEMA, SchemaError,
    TightenOptions, VERIFIER_SCHEMA, fit_schema, make_fixtures, tighten_schema,
};
pub use show::{NoSuchTrial, ShowOptions, show};
pub use unpack::{UnpackOptions, Unpacked, unpack};
pub use validate::{Group, Plan, SchemaFit, SuiteFit, ValidateOptions, Validation, validate};
pub use verify::{Flaw, Gap, Part, Tally, Verification, VerifyOptions, verify};
