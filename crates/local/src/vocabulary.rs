//! The tokenizer, the ChatML prompt format, and the grammars built over its tokens.

use std::path::Path;
use std::sync::Arc;

use llguidance::api::TopLevelGrammar;
use llguidance::toktrie::{TokEnv, TokRxInfo, TokTrie, TokenId, TokenizerEnv};
use llguidance::{Matcher, ParserFactory};
use serde::Deserialize;
use serde_json::{Value, json};
use tokenizers::Tokenizer;

use crate::LoadError;
use crate::config::read_json;
use crate::weights::{TOKENIZER, TOKENIZER_CONFIG};

const TURN_START: &str = "<|im_start|>";
const TURN_END: &str = "<|im_end|>";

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

struct Tokens {
    tokenizer: Tokenizer,
    trie: TokTrie,
}

impl Vocabulary {
    pub(crate) fn load(folder: &Path, size: usize) -> Result<Self, LoadError> {
        let settings = read_json(&folder.join(TOKENIZER_CONFIG))?;
        let template = settings["chat_template"].as_str().unwrap_or_default();
        let path = folder.join(TOKENIZER);
        let mut tokenizer =
            Tokenizer::from_file(&path).map_err(|error| LoadError::file(&path, error))?;
        // A task that contains `<|im_end|>` stays text, and does not end its turn.
        tokenizer.set_encode_special_tokens(true);
        let (Some(turn_start), Some(turn_end), true) = (
            tokenizer.token_to_id(TURN_START),
            tokenizer.token_to_id(TURN_END),
            template.contains(TURN_START),
        ) else {
            return Err(LoadError::Unsupported(
                "it has no ChatML chat template".to_owned(),
            ));
        };
        let default_system = template
            .split_once("<|im_start|>system\n")
            .and_then(|(_, rest)| rest.split_once(TURN_END));

        let mut words = llguidance::token_bytes_from_tokenizer_json(&read_json(&path)?)
            .map_err(|error| LoadError::file(&path, error))?;
        if words.len() > size || size > 1 << 20 {
            return Err(LoadError::file(
                &path,
                "its tokens do not match the model's `vocab_size`",
            ));
        }
        words.resize(size, Vec::new());
        let tokens = Arc::new(Tokens {
            tokenizer,
            trie: TokTrie::from(&TokRxInfo::new(size as u32, turn_end), &words),
        });
        let mut grammars = ParserFactory::new_simple(&(tokens.clone() as TokEnv))
            .map_err(|error| LoadError::file(&path, error))?;
        grammars.quiet();
        Ok(Self {
            tokens,
            grammars,
            turn_start,
            turn_end,
            default_system: default_system.map(|(text, _)| text.to_owned()),
        })
    }

    /// The conversation, up to where the assistant's next turn begins.
    pub(crate) fn prompt(&self, turns: &[Turn]) -> Vec<TokenId> {
        let default_system = self
            .default_system
            .as_deref()
            .filter(|_| turns.first().is_none_or(|turn| turn.role != "system"));
        let given = turns
            .iter()
            .map(|turn| (turn.role.as_str(), turn.content.as_str()));
        let mut prompt = Vec::new();
        for (role, content) in default_system
            .map(|text| ("system", text))
            .into_iter()
            .chain(given)
        {
            prompt.push(self.turn_start);
            prompt.extend(self.tokens.encode(&format!("{role}\n{content}")));
            prompt.push(self.turn_end);
            prompt.extend(self.tokens.encode("\n"));
        }
        prompt.push(self.turn_start);
        prompt.extend(self.tokens.encode("assistant\n"));
        prompt
    }

    pub(crate) fn text(&self, tokens: &[TokenId]) -> String {
        self.tokens.trie.decode_str(tokens)
    }

    /// The error says what in the schema cannot be enforced.
    pub(crate) fn grammar(&self, schema: &Value) -> Result<Matcher, String> {
        let mut schema = if *schema == true {
            json!({})
        } else {
            schema.clone()
        };
        if let Some(keywords) = schema.as_object_mut() {
            // Free whitespace lets a small model pad for ever; this is the spacing that it writes unprompted.
            let spacing = json!({ "whitespace_flexible": false, "item_separator": ", ", "key_separator": ": " });
            keywords.insert("x-guidance".to_owned(), spacing);
        }
        let parser = self
            .grammars
            .create_parser(TopLevelGrammar::from_json_schema(schema));
        Ok(Matcher::new(Ok(parser.map_err(|error| error.to_string())?)))
    }
}

impl Tokens {
    fn encode(&self, text: &str) -> Vec<TokenId> {
        match self.tokenizer.encode_fast(text, false) {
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
