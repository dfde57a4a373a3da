//! Makes a target of each of the user's own programs and services, and settles its version.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use repeval_core::{Application, Entry, Model, Version};
use repeval_provider::{Access, Endpoint, ServiceTarget, SetupError, Target};
use repeval_runner::{ProgramProblem, ProgramTarget, Route, Surroundings};
use repeval_suite::{ServiceTemplateError, ServiceTemplates, VersionFilesError};

use super::{ConnectError, Trust, access, connect};
use crate::{Error, Events};

#[derive(Debug, thiserror::Error)]
pub enum ApplicationError {
    #[error(
        "`{model}` takes its version from {variable}, which is not set: export it, or put it in \
         a .env file in the working directory"
    )]
    VersionNotSet { model: String, variable: String },
    #[error("`{model}`: {source}")]
    VersionFiles {
        model: String,
        source: VersionFilesError,
    },
    #[error(
        "`{model}` had the version {then} when this run began, and has {now} now; one run \
         measures one version, so go back to that one, or start a new run"
    )]
    VersionChanged {
        model: String,
        then: String,
        now: String,
    },
    #[error(
        "`{model}` runs in {}, which is not there; put the run file back where it lay beside the \
         suite",
        folder.display()
    )]
    NoFolder { model: String, folder: PathBuf },
    #[error("`{model}`: {source}")]
    Template {
        model: String,
        source: ServiceTemplateError,
    },
    #[error(transparent)]
    Endpoint(#[from] SetupError),
    #[error(transparent)]
    NotAllowed(repeval_runner::Error),
}

/// What a run's models are reached with.
pub(crate) struct Reach<'a> {
    pub(crate) suite_folder: &'a Path,
    pub(crate) trust: &'a Trust,
    /// The base URLs that the run used before, by the model's name.
    pub(crate) earlier_urls: &'a BTreeMap<String, String>,
}

/// Like [`connect`], for models that may be applications. The version of each of those is noted in
/// `models`, or held against the one that is noted there.
pub(crate) async fn connect_run(
    models: &mut [Model],
    wanted: &[usize],
    reach: Reach<'_>,
    events: &Events,
) -> Result<Vec<Route>, Error> {
    let hosts = &reach.trust.hosts;
    let access = access::load(hosts)?;
    let mut routes = Vec::new();
    let mut others = Vec::new();
    for &index in wanted {
        let model = &mut models[index];
        let Some(application) = model.application.clone() else {
            others.push(index);
            continue;
        };
        let target = target_of(model, &application, &reach, &access);
        routes.push(Route {
            model: index,
            target: target.map_err(ConnectError::Application)?,
        });
    }
    routes.extend(connect(models, &others, hosts, reach.earlier_urls, events).await?);
    Ok(routes)
}

/// For a program that the user names on the command line.
pub(crate) fn in_working_directory() -> Result<Surroundings, Error> {
    Ok(surroundings(PathBuf::from("."), &access::load(&[])?))
}

/// For a program that runs in `folder`.
fn surroundings(folder: PathBuf, access: &Access) -> Surroundings {
    let is_only_in_file = |(name, _): &(String, String)| std::env::var_os(name).is_none();
    Surroundings {
        folder,
        variables: access.variables().filter(is_only_in_file).collect(),
        redactor: access.redactor(),
    }
}

fn target_of(
    model: &mut Model,
    application: &Application,
    reach: &Reach<'_>,
    access: &Access,
) -> Result<Box<dyn Target>, ApplicationError> {
    let own_folder = application.folder.as_deref().unwrap_or(".");
    let folder = reach.suite_folder.join(own_folder);
    let pointers = &application.reply;
    let target: Box<dyn Target> = match &application.entry {
        Entry::Command { run, keep_alive } => {
            let around = admit_program(model, &folder, reach.trust, access)?;
            Box::new(ProgramTarget::command(run, *keep_alive, pointers, around))
        }
        Entry::Python { function, python } => {
            let around = admit_program(model, &folder, reach.trust, access)?;
            Box::new(ProgramTarget::python(python, function, pointers, around))
        }
        Entry::Http(service) => {
            let templates =
                ServiceTemplates::compile(service, &model.headers).map_err(|source| {
                    let model = model.name.clone();
                    ApplicationError::Template { model, source }
                })?;
            let fill_in = Box::new(move |briefing: &_| {
                templates
                    .fill_in(briefing)
                    .map_err(|error| error.to_string())
            });
            let endpoint = Endpoint::resolve(model, access, None)?;
            Box::new(ServiceTarget::new(
                model,
                endpoint,
                service.method,
                fill_in,
            )?)
        }
    };
    if let Some(version) = &application.version {
        settle_version(model, version, &folder, access)?;
    }
    Ok(target)
}

fn admit_program(
    model: &Model,
    folder: &Path,
    trust: &Trust,
    access: &Access,
) -> Result<Surroundings, ApplicationError> {
    if !trust.allow_commands {
        return Err(ApplicationError::NotAllowed(
            repeval_runner::Error::Program {
                owner: format!("the target `{}`", model.name),
                command: model.model.clone(),
                problem: ProgramProblem::NotAllowed,
            },
        ));
    }
    let folder = folder
        .canonicalize()
        .map_err(|_| ApplicationError::NoFolder {
            model: model.name.clone(),
            folder: folder.to_owned(),
        })?;
    Ok(surroundings(folder, access))
}

fn settle_version(
    model: &mut Model,
    version: &Version,
    folder: &Path,
    access: &Access,
) -> Result<(), ApplicationError> {
    let name = model.name.clone();
    let now = match version {
        Version::Text(text) => text.clone(),
        Version::Env(variable) => {
            let found = access.variables().find(|(name, _)| name == variable);
            let (_, value) = found.ok_or_else(|| ApplicationError::VersionNotSet {
                model: name.clone(),
                variable: variable.clone(),
            })?;
            value
        }
        Version::Files(patterns) => {
            repeval_suite::hash_files(folder, patterns).map_err(|source| {
                let model = name.clone();
                ApplicationError::VersionFiles { model, source }
            })?
        }
    };
    match model.revision.replace(now.clone()) {
        Some(then) if then != now => Err(ApplicationError::VersionChanged {
            model: name,
            then,
            now,
        }),
        _ => Ok(()),
    }
}
