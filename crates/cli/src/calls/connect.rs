//! Makes a target for each model. All that can be wrong with one is found here, before any call.

use std::collections::BTreeMap;

use repeval_core::{Model, Provider};
use repeval_provider::{Access, Endpoint, HttpTarget, SetupError, Target};
use repeval_runner::Route;

use super::{ApplicationError, access};
use crate::error::one_a_line;
use crate::event::Warning;
use crate::{Error, Events};

#[derive(Debug, thiserror::Error)]
pub enum ConnectError {
    #[error("{}", one_a_line(.0))]
    Remote(Vec<SetupError>),
    #[error(transparent)]
    Application(ApplicationError),
    #[cfg(feature = "local")]
    #[error("model `{model}`: {source}")]
    Embedded {
        model: String,
        source: repeval_local::LoadError,
    },
    #[cfg(not(feature = "local"))]
    #[error(
        "model `{model}`: this build has no embedded model; build with the default features, or \
         pass --model PROVIDER/MODEL"
    )]
    NotBuiltIn { model: String },
}

/// Returns a route to each of `wanted`, which index `models`. An embedded model's revision is noted
/// in `models`.
///
/// `earlier_urls` has the base URLs that the run used before, by the model's name.
pub(crate) async fn connect(
    models: &mut [Model],
    wanted: &[usize],
    allowed_hosts: &[String],
    earlier_urls: &BTreeMap<String, String>,
    events: &Events,
) -> Result<Vec<Route>, Error> {
    let access = access::load(allowed_hosts)?;
    let mut routes = Vec::new();
    let mut problems = Vec::new();
    let mut embedded = Vec::new();
    for &index in wanted {
        let model = &models[index];
        if model.provider == Provider::Local {
            embedded.push(index);
            continue;
        }
        let earlier_url = earlier_urls.get(&model.name).map(String::as_str);
        match remote_target(model, &access, earlier_url, events).await {
            Ok(target) => routes.push(Route {
                model: index,
                target,
            }),
            Err(problem) => problems.push(problem),
        }
    }
    if !problems.is_empty() {
        return Err(ConnectError::Remote(problems).into());
    }

    // Last, since a download takes minutes.
    for index in embedded {
        let target = embedded_target(&mut models[index], events).await?;
        routes.push(Route {
            model: index,
            target,
        });
    }
    Ok(routes)
}

async fn remote_target(
    model: &Model,
    access: &Access,
    earlier_url: Option<&str>,
    events: &Events,
) -> Result<Box<dyn Target>, SetupError> {
    let endpoint = Endpoint::resolve(model, access, earlier_url)?;
    endpoint.sign_in(model).await?;
    let url = endpoint.base_url().to_owned();
    let target = HttpTarget::new(model, endpoint)?;
    if let Some(earlier_url) = earlier_url
        && earlier_url != url
    {
        events.warn(Warning::AddressChanged {
            model: model.name.clone(),
            earlier: earlier_url.to_owned(),
            now: url,
        });
    }
    Ok(Box::new(target))
}

#[cfg(feature = "local")]
async fn embedded_target(
    model: &mut Model,
    events: &Events,
) -> Result<Box<dyn Target>, ConnectError> {
    use repeval_local::{EmbeddedModel, Progress, Weights};

    use crate::event::{DownloadEvent, Event, Note};

    let failed = |source| ConnectError::Embedded {
        model: model.name.clone(),
        source,
    };
    let on_progress = |progress: Progress<'_>| {
        events.send(Event::Download(DownloadEvent::Received {
            file: progress.file.to_owned(),
            bytes: progress.bytes,
            total: progress.total,
        }));
    };
    let found = Weights::find(&model.model, model.revision.as_deref(), &on_progress).await;
    events.send(Event::Download(DownloadEvent::Ended));
    let weights = found.map_err(failed)?;
    model.revision = Some(weights.revision().to_owned());

    events.note(Note::LoadingModel(model.model.clone()));
    let target = EmbeddedModel::load(&weights).map_err(failed)?;
    Ok(Box::new(target))
}

#[cfg(not(feature = "local"))]
async fn embedded_target(
    model: &mut Model,
    _events: &Events,
) -> Result<Box<dyn Target>, ConnectError> {
    Err(ConnectError::NotBuiltIn {
        model: model.name.clone(),
    })
}
