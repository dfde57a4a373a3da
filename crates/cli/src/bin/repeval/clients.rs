//! Makes a client for each model. All that can be wrong with one is found here, before any call.

use std::collections::BTreeMap;

use repeval_core::{Model, Provider};
use repeval_provider::{Access, Endpoint, HttpTarget, Target};
use repeval_runner::Route;

use crate::console;
use crate::exit::Failure;

/// Returns each of `wanted` with its client, and notes the revision of an embedded model in `models`.
///
/// `earlier` has the base URLs that the run used before, by model.
pub(crate) async fn connect(
    models: &mut [Model],
    wanted: &[usize],
    access: &Access,
    earlier: &BTreeMap<String, String>,
) -> Result<Vec<Route>, Failure> {
    let (embedded, remote): (Vec<usize>, Vec<usize>) = wanted
        .iter()
        .partition(|index| models[**index].provider == Provider::Local);
    let (mut clients, mut problems) = (Vec::new(), Vec::new());
    for index in remote {
        let (model, earlier) = (
            &models[index],
            earlier.get(&models[index].name).map(String::as_str),
        );
        match Endpoint::resolve(model, access, earlier)
            .and_then(|endpoint| HttpTarget::new(model, endpoint))
        {
            Ok(client) => {
                let now = client.endpoint().map(Endpoint::base_url);
                if let Some((earlier, now)) =
                    earlier.zip(now).filter(|(earlier, now)| earlier != now)
                {
                    console::warn(format!(
                        "`{}` was called at {earlier}, and will now be called at {now}",
                        model.name
                    ));
                }
                clients.push(Route {
                    model: index,
                    target: Box::new(client),
                });
            }
            Err(problem) => problems.push(problem.to_string()),
        }
    }
    if !problems.is_empty() {
        return Err(problems.join("\n       ").into());
    }
    // Last, since a download takes minutes.
    for index in embedded {
        let model = &mut models[index];
        let target = embed(model)
            .await
            .map_err(|message| format!("model `{}`: {message}", model.name))?;
        clients.push(Route {
            model: index,
            target,
        });
    }
    Ok(clients)
}

#[cfg(feature = "local")]
async fn embed(model: &mut Model) -> Result<Box<dyn Target>, String> {
    use repeval_local::{EmbeddedModel, Weights};
    let meter = crate::download::Download::default();
    let weights = Weights::find(&model.model, model.revision.as_deref(), &|progress| {
        meter.show(progress)
    })
    .await;
    drop(meter);
    let weights = weights.map_err(|error| error.to_string())?;
    model.revision = Some(weights.revision().to_owned());
    console::say(format!("Loading {}", model.model));
    let embedded = EmbeddedModel::load(&weights).map_err(|error| error.to_string())?;
    Ok(Box::new(embedded))
}

#[cfg(not(feature = "local"))]
async fn embed(_model: &mut Model) -> Result<Box<dyn Target>, String> {
    Err("this build has no embedded model; build with the default features, or pass --model PROVIDER/MODEL".to_owned())
}
