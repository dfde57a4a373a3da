//! The tokenizer, the ChatML prompt format, and the grammars built over its tokens.

use std::path::Path;
use std::sync::Arc;

use llguidance::api::TopLevelGrammar;
use llguidance::toktrie::{TokEnv, TokRxInfo, TokTrie, TokenId, TokenizerEnv};
use llguidance::{Matcher, ParserFactory};
use serde::Deserialize;
use serde_json::{Value, json};
use tokenizers::Tokenizer;

use crate::error::CallError;
use crate::files::{TOKENIZER, TOKENIZER_CONFIG, read_json};
use crate::{FileError, LoadError, Unsupported};

const TURN_START: &str = "<|im_start|>";
const TURN_END: &str = "<|im_end|>";
const SYSTEM_TURN_START: &str = "<|im_start|>system\n";

/// Far more than any model has. It keeps a broken `vocab_size` from filling the memory.
const MAX_VOCABULARY_SIZE: usize = 1 << 20;

#[derive(Deserialize)]
pub(crate) struct Turn {
    role: String,
    content: String,
}

pub(crate) struct Vocabulary {
    tokens: Arc<Tokens>,
    grammars: ParserFactory,
    turn_start: TokenId,
    pub(crate) turn_end: TokenId,
    /// What the model's chat template puts in when a conversation has no system message.
    default_system: Option<String>,
}

/// The tokenizer, in the form that llguidance takes.
struct Tokens {
    tokenizer: Tokenizer,
    trie: TokTrie,
}

impl Vocabulary {
    /// `size` is the number of tokens that the model scores.
    pub(crate) fn load(folder: &Path, size: usize) -> Result<Self, LoadError> {
        let settings = read_json(&folder.join(TOKENIZER_CONFIG))?;
        let template = settings["chat_template"].as_str().unwrap_or_default();
        let path = folder.join(TOKENIZER);
        let tokenizer = load_tokenizer(&path)?;

        let not_chatml = || LoadError::Unsupported(Unsupported::ChatTemplate);
        if !template.contains(TURN_START) {
            return Err(not_chatml());
        }
        let turn_start = tokenizer.token_to_id(TURN_START).ok_or_else(not_chatml)?;
        let turn_end = tokenizer.token_to_id(TURN_END).ok_or_else(not_chatml)?;

        let trie = load_trie(&path, size, turn_end)?;
        let tokens = Arc::new(Tokens { tokenizer, trie });
        let environment: TokEnv = tokens.clone();
        let mut grammars = ParserFactory::new_simple(&environment)
            .map_err(|error| LoadError::file(&path, FileError::Tokenizer(error.into())))?;
        grammars.quiet();
        Ok(Self {
            tokens,
            grammars,
            turn_start,
            turn_end,
            default_system: default_system_in(template),
        })
    }

    /// The conversation, up to where the assistant's next turn begins.
    pub(crate) fn prompt(&self, turns: &[Turn]) -> Vec<TokenId> {
        let mut prompt = Vec::new();
        let has_own_system = turns.first().is_some_and(|turn| turn.role == "system");
        if !has_own_system && let Some(system) = &self.default_system {
            self.push_turn(&mut prompt, "system", system);
        }
        for turn in turns {
            self.push_turn(&mut prompt, &turn.role, &turn.content);
        }
        prompt.push(self.turn_start);
        prompt.extend(self.tokens.encode("assistant\n"));
        prompt
    }

    pub(crate) fn text(&self, tokens: &[TokenId]) -> String {
        self.tokens.trie.decode_str(tokens)
    }

    /// A grammar that allows only the JSON that `schema` accepts.
    pub(crate) fn grammar(&self, schema: &Value) -> Result<Matcher, CallError> {
        let grammar = TopLevelGrammar::from_json_schema(with_fixed_spacing(schema));
        let parser = self
            .grammars
            .create_parser(grammar)
            .map_err(|error| CallError::UnsupportedSchema(error.into()))?;
        Ok(Matcher::new(Ok(parser)))
    }

    fn push_turn(&self, prompt: &mut Vec<TokenId>, role: &str, content: &str) {
        prompt.push(self.turn_start);
        prompt.extend(self.tokens.encode(&format!("{role}\n{content}")));
        prompt.push(self.turn_end);
        prompt.extend(self.tokens.encode("\n"));
    }
}

impl Tokens {
    fn encode(&self, text: &str) -> Vec<TokenId> {
        let add_special_tokens = false;
        match self.tokenizer.encode_fast(text, add_special_tokens) {
            Ok(encoding) => encoding.get_ids().to_vec(),
            Err(_) => self.trie.greedy_tokenize(text.as_bytes()),
        }
    }
}

impl TokenizerEnv for Tokens {
    fn tok_trie(&self) -> &TokTrie {
        &self.trie
    }

    fn tokenize_bytes(&self, bytes: &[u8]) -> Vec<TokenId> {
        self.trie
            .tokenize_with_greedy_fallback(bytes, |text| self.encode(text))
    }
}

fn load_tokenizer(path: &Path) -> Result<Tokenizer, LoadError> {
    let mut tokenizer = Tokenizer::from_file(path)
        .map_err(|error| LoadError::file(path, FileError::Tokenizer(error)))?;
    // A task that contains `<|im_end|>` stays text, and does not end its turn.
    tokenizer.set_encode_special_tokens(true);
    Ok(tokenizer)
}

fn load_trie(path: &Path, size: usize, turn_end: TokenId) -> Result<TokTrie, LoadError> {
    let mut token_bytes = llguidance::token_bytes_from_tokenizer_json(&read_json(path)?)
        .map_err(|error| LoadError::file(path, FileError::Tokenizer(error.into())))?;
    if token_bytes.len() > size || size > MAX_VOCABULARY_SIZE {
        return Err(LoadError::file(path, FileError::VocabularySize));
    }
    // A model may score more tokens than its tokenizer has.
    token_bytes.resize(size, Vec::new());
    let info = TokRxInfo::new(size as u32, turn_end);
    Ok(TokTrie::from(&info, &token_bytes))
}

/// The system turn that a chat template spells out.
fn default_system_in(template: &str) -> Option<String> {
    let (_, rest) = template.split_once(SYSTEM_TURN_START)?;
    let (content, _) = rest.split_once(TURN_END)?;
    Some(content.to_owned())
}

/// Free whitespace lets a small model pad for ever. This is the spacing that it writes unprompted.
fn with_fixed_spacing(schema: &Value) -> Value {
    let mut schema = match schema {
        Value::Bool(true) => json!({}),
        schema => schema.clone(),
    };
    if schema.is_object() {
        schema["x-guidance"] = json!({
            "whitespace_flexible": false,
            "item_separator": ", ",
            "key_separator": ": ",
        });
    }
    schema
}
