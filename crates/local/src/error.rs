//! What can go wrong in loading the model, and in a call to it.

use std::error::Error;
use std::io;
use std::path::{Path, PathBuf};

use crate::files::{CONFIG, TENSORS, TOKENIZER, TOKENIZER_CONFIG};

/// An error from the tokenizer or the grammar engine, which have no error types to match on.
type LibraryError = Box<dyn Error + Send + Sync>;

#[derive(Debug, thiserror::Error)]
pub enum LoadError {
    #[error(
        "the embedded engine runs only the SmolLM2 Instruct models, and {0}; \
         serve this one with Ollama, vLLM or llama.cpp and use that provider"
    )]
    Unsupported(Unsupported),

    #[error("{}: {kind}", path.display())]
    File { path: PathBuf, kind: FileError },

    #[error(
        "the download failed: {0}\nRun the command again to go on from where it stopped. \
         Without access to Hugging Face, copy {CONFIG}, {TOKENIZER}, {TOKENIZER_CONFIG} and \
         {TENSORS} into a folder and pass --model local/FOLDER, or use a server, as in \
         --model ollama/MODEL"
    )]
    Download(#[from] DownloadError),

    #[error(
        "`{model}` is neither a folder nor a Hugging Face id such as \
         HuggingFaceTB/SmolLM2-360M-Instruct"
    )]
    NotFound { model: String },

    #[error(
        "the run was made with the weights {wanted}, but the folder now holds {found}; \
         restore them, or start a new run"
    )]
    Changed { wanted: String, found: String },
}

/// How a model differs from those that the engine runs.
#[derive(Debug, thiserror::Error)]
pub enum Unsupported {
    #[error("its architecture is `{0}`")]
    Architecture(String),

    #[error("it uses `{0}`")]
    Feature(&'static str),

    #[error("it has no ChatML chat template")]
    ChatTemplate,
}

/// What is wrong with one of a model's files.
#[derive(Debug, thiserror::Error)]
pub enum FileError {
    #[error(transparent)]
    Io(#[from] io::Error),

    #[error(transparent)]
    Json(#[from] serde_json::Error),

    #[error("the sizes of the attention heads do not fit together")]
    HeadSizes,

    #[error(transparent)]
    Tokenizer(LibraryError),

    #[error("its tokens do not match the model's `vocab_size`")]
    VocabularySize,

    #[error("{0}; delete the file and fetch it again")]
    Tensors(#[from] TensorError),
}

/// What is wrong with the file of weights.
#[derive(Debug, thiserror::Error)]
pub enum TensorError {
    #[error(transparent)]
    Format(#[from] safetensors::SafeTensorError),

    #[error("`{name}` does not have the shape that {CONFIG} gives it")]
    Shape { name: String },

    #[error("`{name}` holds neither 32-bit nor 16-bit floats")]
    NumberType { name: String },
}

#[derive(Debug, thiserror::Error)]
pub enum DownloadError {
    #[error("there is no home folder to keep the files in; set HF_HOME")]
    NoCacheFolder,

    #[error("HF_HUB_OFFLINE is set, and {file} of {repository} is not in the cache")]
    Offline { repository: String, file: String },

    #[error("{}", with_innermost_cause(.0))]
    Network(reqwest::Error),

    #[error("the hub names no revision of {repository}")]
    NoRevision { repository: String },

    #[error("the hub gives no checksum for {file}")]
    NoChecksum { file: String },

    #[error("{file} does not have the checksum {wanted}, and was discarded")]
    WrongChecksum { file: String, wanted: String },
}

/// Why a call brought no reply.
#[derive(Debug, thiserror::Error)]
pub(crate) enum CallError {
    #[error(transparent)]
    BadRequest(serde_json::Error),

    #[error("the schema cannot be enforced: {0}")]
    UnsupportedSchema(LibraryError),

    #[error("the prompt has {tokens} tokens, and the context holds {context_length}")]
    PromptTooLong {
        tokens: usize,
        context_length: usize,
    },

    #[error("the time for the call ran out")]
    Timeout,

    /// The grammar took the schema, and gave up in the middle of the reply.
    #[error("the schema could not be enforced: {0}")]
    GrammarFailed(LibraryError),

    #[error("the embedded model crashed")]
    Crashed,
}

impl LoadError {
    pub(crate) fn file(path: &Path, kind: impl Into<FileError>) -> Self {
        Self::File {
            path: path.to_owned(),
            kind: kind.into(),
        }
    }
}

impl From<reqwest::Error> for LoadError {
    fn from(error: reqwest::Error) -> Self {
        Self::Download(DownloadError::Network(error))
    }
}

fn with_innermost_cause(error: &reqwest::Error) -> String {
    let causes = std::iter::successors(error.source(), |&cause| cause.source());
    match causes.last() {
        Some(cause) => format!("{error}: {cause}"),
        None => error.to_string(),
    }
}
