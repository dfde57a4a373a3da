//! `--model`: which models are run.

use repeval_core::text::choose_from;
use repeval_core::{Model, Provider, Sampling, Word};

use super::list_prices::with_list_price;
use super::{models, sampling};
use crate::files::Files;
use crate::problems::{Log, Place};
use crate::toml_items::{Item, Table};

/// Why a name stands for no model.
#[derive(Debug, thiserror::Error)]
pub enum ModelNameError {
    #[error("`{0}` is not PROVIDER/MODEL, as in openai/gpt-4.1-mini")]
    Malformed(String),
    #[error("{explanation}")]
    UnknownProvider { explanation: String },
    #[error(
        "a target with provider = \"{0}\" is set up under [models], and chosen by its name there"
    )]
    Application(Provider),
    #[error(
        "the suite has no model `{name}` ({hint}); name another as PROVIDER/MODEL, as in \
         ollama/llama3.2"
    )]
    NotInSuite { name: String, hint: String },
}

/// `PROVIDER/MODEL`, with every setting at its default.
pub fn parse_model_flag(text: &str) -> Result<Model, ModelNameError> {
    let Some((provider, id)) = text.split_once('/').filter(|(_, id)| !id.is_empty()) else {
        return Err(ModelNameError::Malformed(text.to_owned()));
    };
    let provider =
        Provider::parse_or_hint(provider).map_err(|error| ModelNameError::UnknownProvider {
            explanation: error.to_string(),
        })?;
    if provider.is_application() {
        return Err(ModelNameError::Application(provider));
    }
    Ok(with_list_price(Model::new(text, provider, id)))
}

/// The models that `--model` gave `names` for, or else all that the manifest has.
pub(crate) fn chosen_models(root: &Table<'_>, files: &Files, names: &[String]) -> Vec<Model> {
    let declared = Declared::read(root, files);
    if names.is_empty() {
        return declared.models;
    }
    declared.choose(names, root.item.log)
}

/// What the manifest says of models.
struct Declared<'a> {
    /// The suite's own, which a model has unless it says otherwise.
    sampling: Sampling,
    /// The entries of `[models]`, even those that could not be read.
    items: Vec<Item<'a>>,
    models: Vec<Model>,
}

impl<'a> Declared<'a> {
    fn read(root: &Table<'a>, files: &Files) -> Self {
        let sampling = Sampling::default().changed_by(&sampling::read(root));
        let items = root.entries("models");
        let models = items
            .iter()
            .filter_map(|item| models::read(*item, files, &sampling))
            .collect();
        Self {
            sampling,
            items,
            models,
        }
    }

    fn choose(&self, names: &[String], log: &Log) -> Vec<Model> {
        let mut chosen: Vec<Model> = Vec::new();
        for name in names {
            if chosen.iter().any(|model| model.name == *name) {
                continue;
            }
            if let Some(model) = self.models.iter().find(|model| model.name == *name) {
                chosen.push(model.clone());
                continue;
            }
            // Its entry has a mistake, which has been logged.
            if self.items.iter().any(|item| item.name == name) {
                continue;
            }
            match self.undeclared_model(name) {
                Ok(model) => chosen.push(model),
                Err(error) => log.error(&Place::file("--model"), error),
            }
        }
        chosen
    }

    fn undeclared_model(&self, name: &str) -> Result<Model, ModelNameError> {
        if !name.contains('/') {
            return Err(ModelNameError::NotInSuite {
                name: name.to_owned(),
                hint: choose_from(name, self.items.iter().map(|item| item.name)),
            });
        }
        Ok(parse_model_flag(name)?.with_sampling(self.sampling.clone()))
    }
}
