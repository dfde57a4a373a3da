//! The providers, each as one row of data over one of five wire protocols.

use crate::{MediaType, OutputMode};

word! {
    pub enum Provider {
        Openai,
        #[strum(serialize = "openai-responses")]
        OpenaiResponses,
        Anthropic,
        Gemini,
        Openrouter,
        Groq,
        Nanogpt,
        Azure,
        Bedrock,
        Vertex,
        Ollama,
        Vllm,
        Llamacpp,
        #[strum(serialize = "openai-compatible")]
        OpenaiCompatible,
        Local,
        Command,
        Python,
        Http,
    }
}

word! {
    /// A wire protocol.
    pub enum Api { Chat, Responses, Anthropic, Gemini, Converse }
}

impl Api {
    pub fn takes_a_seed(self) -> bool {
        matches!(self, Self::Chat | Self::Gemini)
    }
}

word! {
    /// Whose rules say which parts of JSON Schema a strict mode takes.
    pub enum Platform { Openai, Azure, Anthropic, Gemini, Groq }
}

/// How the key travels.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Auth {
    Bearer,
    Header(&'static str),
}

/// How a cloud is given a bearer token, which expires.
#[derive(Clone, Copy, Debug)]
pub struct Tokens {
    /// The variable of a ready token, which wins over a key.
    pub ready_env: &'static str,
    /// The variable in which the user names a command that prints a token.
    pub command_env: &'static str,
    /// That of the vendor's own tool.
    pub usual_command: Option<&'static str>,
}

/// The most that one batch may hold.
#[derive(Clone, Copy, Debug)]
pub struct BatchLimits {
    pub calls: usize,
    pub bytes: usize,
}

/// All that sets one provider apart from the others on its wire protocol.
#[derive(Clone, Copy, Debug)]
pub struct Dialect {
    pub api: Api,
    pub base_url: Option<&'static str>,
    pub base_url_env: &'static str,
    /// What the vendor's variable leaves off the base URL.
    pub base_url_suffix: &'static str,
    /// The first that is set wins.
    pub key_envs: &'static [&'static str],
    pub key_required: bool,
    pub auth: Auth,
    pub tokens: Option<Tokens>,
    pub api_version: Option<&'static str>,
    /// The request field that caps the output.
    pub cap_field: &'static str,
    pub modes: &'static [OutputMode],
    pub has_tools: bool,
    /// Whether a stream counts its tokens only if `stream_options` ask for that.
    pub has_stream_options: bool,
    /// The files that its API takes. A model behind it may take fewer.
    pub media_types: &'static [MediaType],
    /// `None` where it depends on the host or the model.
    pub platform: Option<Platform>,
    /// Whether `upstream` can pin it.
    pub is_gateway: bool,
    /// The server is the user's own, so it may queue calls without a word.
    pub is_self_hosted: bool,
    /// How many calls it serves at once as it is installed, where that is few.
    pub usual_concurrency: Option<u32>,
    /// `None` where it has no batch API.
    pub batch_limits: Option<BatchLimits>,
    pub headers: &'static [(&'static str, &'static str)],
    /// A JSON object that is merged into every request.
    pub body: Option<&'static str>,
}

const CHAT: Dialect = Dialect {
    api: Api::Chat,
    base_url: None,
    base_url_env: "",
    base_url_suffix: "",
    key_envs: &[],
    key_required: true,
    auth: Auth::Bearer,
    tokens: None,
    api_version: None,
    cap_field: "max_completion_tokens",
    modes: &[
        OutputMode::PromptOnly,
        OutputMode::JsonObject,
        OutputMode::JsonSchema,
        OutputMode::StrictTool,
        OutputMode::ToolCalls,
    ],
    has_tools: true,
    has_stream_options: true,
    media_types: &[
        MediaType::Png,
        MediaType::Jpeg,
        MediaType::Webp,
        MediaType::Gif,
        MediaType::Pdf,
    ],
    platform: None,
    is_gateway: false,
    is_self_hosted: false,
    usual_concurrency: None,
    batch_limits: None,
    headers: &[],
    body: None,
};

const SELF_HOSTED: Dialect = Dialect {
    key_required: false,
    is_self_hosted: true,
    cap_field: "max_tokens",
    media_types: IMAGES,
    ..CHAT
};

const IMAGES: &[MediaType] = &[
    MediaType::Png,
    MediaType::Jpeg,
    MediaType::Webp,
    MediaType::Gif,
];

const OPENAI: Dialect = Dialect {
    base_url: Some("https://api.openai.com/v1"),
    base_url_env: "OPENAI_BASE_URL",
    key_envs: &["OPENAI_API_KEY"],
    platform: Some(Platform::Openai),
    batch_limits: Some(BatchLimits {
        calls: 50_000,
        bytes: 200_000_000,
    }),
    ..CHAT
};

const ANTHROPIC: Dialect = Dialect {
    api: Api::Anthropic,
    base_url: Some("https://api.anthropic.com"),
    base_url_env: "ANTHROPIC_BASE_URL",
    key_envs: &["ANTHROPIC_API_KEY"],
    platform: Some(Platform::Anthropic),
    batch_limits: Some(BatchLimits {
        calls: 100_000,
        bytes: 256_000_000,
    }),
    auth: Auth::Header("x-api-key"),
    // Later versions refuse any temperature.
    api_version: Some("2023-06-01"),
    cap_field: "max_tokens",
    modes: ALL_BUT_JSON_OBJECT,
    ..CHAT
};

const ALL_BUT_JSON_OBJECT: &[OutputMode] = &[
    OutputMode::PromptOnly,
    OutputMode::JsonSchema,
    OutputMode::StrictTool,
    OutputMode::ToolCalls,
];

const GEMINI: Dialect = Dialect {
    api: Api::Gemini,
    base_url: Some("https://generativelanguage.googleapis.com/v1beta"),
    base_url_env: "GOOGLE_GEMINI_BASE_URL",
    base_url_suffix: "/v1beta",
    key_envs: &["GOOGLE_API_KEY", "GEMINI_API_KEY"],
    platform: Some(Platform::Gemini),
    auth: Auth::Header("x-goog-api-key"),
    cap_field: "maxOutputTokens",
    media_types: &[
        MediaType::Png,
        MediaType::Jpeg,
        MediaType::Webp,
        MediaType::Pdf,
    ],
    ..CHAT
};

/// Vertex serves a vendor's models on that vendor's protocol, at its own address.
const fn on_vertex(vendors: Dialect) -> Dialect {
    Dialect {
        base_url: Some("https://aiplatform.googleapis.com"),
        base_url_env: "GOOGLE_VERTEX_BASE_URL",
        base_url_suffix: "",
        key_envs: &[],
        auth: Auth::Bearer,
        tokens: Some(Tokens {
            ready_env: "GOOGLE_OAUTH_ACCESS_TOKEN",
            command_env: "REPEVAL_VERTEX_TOKEN_COMMAND",
            usual_command: Some("gcloud auth print-access-token"),
        }),
        api_version: None,
        batch_limits: None,
        ..vendors
    }
}

impl Provider {
    /// Whether it stands for the user's own program or service, and not for a model.
    pub fn is_application(self) -> bool {
        matches!(self, Self::Command | Self::Python | Self::Http)
    }

    /// Whether it can be asked for server-sent events. Bedrock's streams are in a binary form.
    pub fn can_stream(self) -> bool {
        !matches!(self, Self::Local | Self::Bedrock) && !self.is_application()
    }

    pub fn has_batch_api(self) -> bool {
        self.dialect("").batch_limits.is_some()
    }

    /// `model` is the provider's id for the model.
    pub(crate) fn dialect(self, model: &str) -> Dialect {
        match self {
            Self::Openai => OPENAI,
            Self::OpenaiResponses => Dialect {
                api: Api::Responses,
                cap_field: "max_output_tokens",
                body: Some(r#"{"store":false}"#),
                ..OPENAI
            },
            Self::Anthropic => ANTHROPIC,
            Self::Gemini => GEMINI,
            Self::Openrouter => Dialect {
                base_url: Some("https://openrouter.ai/api/v1"),
                base_url_env: "OPENROUTER_BASE_URL",
                key_envs: &["OPENROUTER_API_KEY"],
                // A host must list every field that is sent, and few list `max_completion_tokens`.
                cap_field: "max_tokens",
                is_gateway: true,
                // Left on, the gateway's cache and JSON repair would be measured instead of the
                // model.
                headers: &[
                    ("x-openrouter-cache", "false"),
                    ("x-openrouter-metadata", "enabled"),
                    ("x-anthropic-beta", "structured-outputs-2025-11-13"),
                ],
                body: Some(r#"{"plugins":[{"id":"response-healing","enabled":false}]}"#),
                ..CHAT
            },
            Self::Groq => Dialect {
                base_url: Some("https://api.groq.com/openai/v1"),
                base_url_env: "GROQ_BASE_URL",
                base_url_suffix: "/openai/v1",
                key_envs: &["GROQ_API_KEY"],
                platform: Some(Platform::Groq),
                has_stream_options: false,
                media_types: IMAGES,
                ..CHAT
            },
            Self::Nanogpt => Dialect {
                base_url: Some("https://api.nano-gpt.com/api/v1"),
                base_url_env: "NANOGPT_BASE_URL",
                key_envs: &["NANOGPT_API_KEY"],
                media_types: IMAGES,
                cap_field: "max_tokens",
                is_gateway: true,
                body: Some(r#"{"include_usage":true}"#),
                ..CHAT
            },
            Self::Azure => Dialect {
                base_url_env: "AZURE_OPENAI_ENDPOINT",
                base_url_suffix: "/openai/v1",
                key_envs: &["AZURE_OPENAI_API_KEY"],
                platform: Some(Platform::Azure),
                auth: Auth::Header("api-key"),
                tokens: Some(Tokens {
                    ready_env: "AZURE_OPENAI_AD_TOKEN",
                    command_env: "REPEVAL_AZURE_TOKEN_COMMAND",
                    usual_command: Some(
                        "az account get-access-token --query accessToken --output tsv \
                         --scope https://cognitiveservices.azure.com/.default",
                    ),
                }),
                ..CHAT
            },
            Self::Bedrock => Dialect {
                api: Api::Converse,
                base_url_env: "AWS_ENDPOINT_URL_BEDROCK_RUNTIME",
                tokens: Some(Tokens {
                    ready_env: "AWS_BEARER_TOKEN_BEDROCK",
                    command_env: "REPEVAL_BEDROCK_TOKEN_COMMAND",
                    usual_command: None,
                }),
                cap_field: "maxTokens",
                modes: ALL_BUT_JSON_OBJECT,
                ..CHAT
            },
            Self::Vertex if model.starts_with("claude") => Dialect {
                body: Some(r#"{"anthropic_version":"vertex-2023-10-16"}"#),
                ..on_vertex(ANTHROPIC)
            },
            Self::Vertex => on_vertex(GEMINI),
            Self::Ollama => Dialect {
                base_url: Some("http://localhost:11434/v1"),
                base_url_env: "OLLAMA_BASE_URL",
                key_envs: &["OLLAMA_API_KEY"],
                usual_concurrency: Some(1),
                // It has neither `strict` nor `tool_choice`.
                modes: &[
                    OutputMode::PromptOnly,
                    OutputMode::JsonObject,
                    OutputMode::JsonSchema,
                    OutputMode::ToolCalls,
                ],
                ..SELF_HOSTED
            },
            Self::Vllm => Dialect {
                base_url: Some("http://localhost:8000/v1"),
                base_url_env: "VLLM_BASE_URL",
                key_envs: &["VLLM_API_KEY"],
                cap_field: "max_completion_tokens",
                ..SELF_HOSTED
            },
            Self::Llamacpp => Dialect {
                base_url: Some("http://localhost:8080/v1"),
                base_url_env: "LLAMACPP_BASE_URL",
                key_envs: &["LLAMA_API_KEY"],
                ..SELF_HOSTED
            },
            Self::OpenaiCompatible => Dialect {
                base_url_env: "OPENAI_COMPATIBLE_BASE_URL",
                key_envs: &["OPENAI_COMPATIBLE_API_KEY"],
                media_types: CHAT.media_types,
                ..SELF_HOSTED
            },
            Self::Local => Dialect {
                modes: &[
                    OutputMode::PromptOnly,
                    OutputMode::JsonObject,
                    OutputMode::JsonSchema,
                ],
                has_tools: false,
                media_types: &[],
                ..SELF_HOSTED
            },
            // They are told of a trial in the terms of Chat, and make of it what they will.
            Self::Command | Self::Python | Self::Http => Dialect {
                key_required: false,
                ..CHAT
            },
        }
    }
}
