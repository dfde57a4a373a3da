//! The templates of a call to the user's own service: its URL, its headers and its body.
//!
//! Each place has its own way to keep data from being read as anything else: a URL encodes it, a
//! body is built as a value, and a header refuses a line break.

use std::collections::BTreeMap;

use indexmap::IndexMap;
use minijinja::{Environment, ErrorKind, Value as Jinja};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use repeval_core::text::{choose_from, excerpt};
use repeval_core::{Briefing, HeaderValue, Method, Service, ServiceCall, json};
use serde_json::{Map, Value};

use super::{Data, Depth, environment, reason, variables};

/// All but the characters that mean nothing in any part of a URL.
const RESERVED: &AsciiSet = &NON_ALPHANUMERIC
    .remove(b'-')
    .remove(b'.')
    .remove(b'_')
    .remove(b'~');
/// How much of a template a message quotes.
const QUOTED_CHARACTERS: usize = 80;

pub struct ServiceTemplates {
    service: Service,
    /// Those that do not come from variables.
    headers: Vec<(String, String)>,
    /// It knows each template by its own text.
    texts: Environment<'static>,
    urls: Environment<'static>,
}

#[derive(Debug, thiserror::Error)]
pub enum ServiceTemplateError {
    #[error("{:?}: {reason}", excerpt(template, QUOTED_CHARACTERS))]
    Template { template: String, reason: String },
    #[error("the header `{0}` would hold a line break or a control character; send that in `body`")]
    Header(String),
    #[error("a part of the URL's path would be `.` or `..`; send that in the query or in `body`")]
    Path,
}

impl ServiceTemplates {
    pub fn compile(
        service: &Service,
        headers: &IndexMap<String, HeaderValue>,
    ) -> Result<Self, ServiceTemplateError> {
        let mut urls = environment::new();
        urls.set_formatter(|output, _state, value| {
            let text = environment::printed(value)?;
            Ok(write!(output, "{}", utf8_percent_encode(&text, RESERVED))?)
        });
        add(&mut urls, &service.url)?;

        let mut texts = environment::new();
        let mut own_headers = Vec::new();
        for (name, value) in headers {
            if let HeaderValue::Text(text) = value {
                add(&mut texts, text)?;
                own_headers.push((name.clone(), text.clone()));
            }
        }
        for text in service.body.iter().flat_map(texts_in) {
            add(&mut texts, text)?;
        }
        Ok(Self {
            service: service.clone(),
            headers: own_headers,
            texts,
            urls,
        })
    }

    /// `briefing` is a [`Briefing`] as JSON.
    pub fn fill_in(
        &self,
        briefing: &Map<String, Value>,
    ) -> Result<ServiceCall, ServiceTemplateError> {
        let data = Data::of_object(briefing);
        let url = render(&self.urls, &self.service.url, &data)?;
        // A client would resolve these, however they are encoded, and so call another path.
        let path = url.split(['?', '#']).next().unwrap_or_default();
        if path.split('/').any(|part| part == "." || part == "..") {
            return Err(ServiceTemplateError::Path);
        }

        let mut headers = BTreeMap::new();
        for (name, template) in &self.headers {
            let value = render(&self.texts, template, &data)?;
            if value.contains(|character: char| character.is_control() && character != '\t') {
                return Err(ServiceTemplateError::Header(name.clone()));
            }
            headers.insert(name.clone(), value);
        }

        let body = match &self.service.body {
            _ if self.service.method == Method::Get => None,
            Some(body) => Some(json::to_text(&self.fill_value(body, briefing, &data)?)),
            None => briefing.get("input").map(json::to_text),
        };
        Ok(ServiceCall { url, headers, body })
    }

    fn fill_value(
        &self,
        template: &Value,
        briefing: &Map<String, Value>,
        data: &Data,
    ) -> Result<Value, ServiceTemplateError> {
        let fill = |inner| self.fill_value(inner, briefing, data);
        match template {
            Value::String(text) => self.fill_text(text, briefing, data),
            Value::Array(items) => items.iter().map(fill).collect(),
            Value::Object(fields) => fields
                .iter()
                .map(|(key, value)| Ok((key.clone(), fill(value)?)))
                .collect(),
            other => Ok(other.clone()),
        }
    }

    /// A text that is only `{{ x }}` keeps the type of x.
    fn fill_text(
        &self,
        template: &str,
        briefing: &Map<String, Value>,
        data: &Data,
    ) -> Result<Value, ServiceTemplateError> {
        let Some(expression) = lone_expression(template) else {
            return render(&self.texts, template, data).map(Value::String);
        };
        // Jinja would round a long number.
        if let Some(found) = at_dotted_path(briefing, expression) {
            return Ok(found.clone());
        }
        let evaluate = || {
            let value: Jinja = self
                .texts
                .compile_expression(expression)?
                .eval(data.variables())?;
            if value.is_undefined() {
                return Err(ErrorKind::UndefinedError.into());
            }
            serde_json::to_value(value).map_err(environment::not_json)
        };
        evaluate().map_err(|error| explain(&self.texts, template, &error, data))
    }
}

fn add(environment: &mut Environment<'static>, text: &str) -> Result<(), ServiceTemplateError> {
    let refuse = |reason| ServiceTemplateError::Template {
        template: text.to_owned(),
        reason,
    };
    environment
        .add_template_owned(text.to_owned(), text.to_owned())
        .map_err(|error| refuse(format!("this is not a valid template: {}", reason(&error))))?;
    for name in variables(environment, text, Depth::TopLevel) {
        let is_jinjas = environment.globals().any(|(global, _)| global == name);
        if !is_jinjas && !Briefing::KEYS.contains(&name.as_str()) {
            let hint = choose_from(&name, Briefing::KEYS);
            return Err(refuse(format!("there is no `{name}`: {hint}")));
        }
    }
    Ok(())
}

fn render(
    environment: &Environment<'_>,
    text: &str,
    data: &Data,
) -> Result<String, ServiceTemplateError> {
    let template = environment.get_template(text);
    let rendered = template.and_then(|template| template.render(data.variables()));
    rendered.map_err(|error| explain(environment, text, &error, data))
}

/// Jinja's own error does not say what was undefined.
fn explain(
    environment: &Environment<'_>,
    text: &str,
    error: &minijinja::Error,
    data: &Data,
) -> ServiceTemplateError {
    let paths = variables(environment, text, Depth::Nested);
    let undefined = paths.iter().find_map(|path| data.look_up(path).err());
    let reason = match undefined {
        Some(undefined) if error.kind() == ErrorKind::UndefinedError => undefined.to_string(),
        _ => reason(error),
    };
    let template = text.to_owned();
    ServiceTemplateError::Template { template, reason }
}

fn texts_in(value: &Value) -> Vec<&str> {
    match value {
        Value::String(text) => vec![text],
        Value::Array(items) => items.iter().flat_map(texts_in).collect(),
        Value::Object(fields) => fields.values().flat_map(texts_in).collect(),
        _ => Vec::new(),
    }
}

fn lone_expression(template: &str) -> Option<&str> {
    // Right beside the braces, these control white space, and are no signs.
    const MARKS: [char; 2] = ['-', '+'];
    let inner = template.strip_prefix("{{")?.strip_suffix("}}")?;
    let inner = inner.strip_prefix(MARKS).unwrap_or(inner);
    let inner = inner.strip_suffix(MARKS).unwrap_or(inner);
    (!inner.contains("{{")).then(|| inner.trim())
}

fn at_dotted_path<'a>(briefing: &'a Map<String, Value>, path: &str) -> Option<&'a Value> {
    let mut keys = path.split('.');
    let first = briefing.get(keys.next()?)?;
    keys.try_fold(first, |holder, key| holder.get(key))
}
