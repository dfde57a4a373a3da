//! The hashed forms of the types that several identities contain.

use serde_json::{Value, json};

use crate::{
    Application, Attachment, Command, Decision, Entry, FrozenFile, HeaderValue, Message, Model,
    Part, Price, Rule, Service, Tool, ToolKind, ToolSpec,
};

pub(super) fn list<'a, T: 'a>(
    items: impl IntoIterator<Item = &'a T>,
    form: fn(&T) -> Value,
) -> Value {
    items.into_iter().map(form).collect()
}

pub(super) fn model(model: &Model) -> Value {
    let Model {
        name,
        provider,
        model: id,
        base_url,
        api_key_env,
        api_version,
        headers: _,
        upstream,
        platform,
        price: own_price,
        params,
        temperature,
        max_output_tokens,
        force_tool,
        concurrency,
        requests_per_minute,
        tokens_per_minute,
        revision,
        sample_seed,
        stream,
        tags,
        application: own_application,
        // It changes with the table and the day, though the suite does not.
        list_price: _,
        region,
    } = model;
    let mut form = json!({
        "name": name,
        "provider": provider,
        "model": id,
        "base_url": base_url,
        "api_key_env": api_key_env,
        "api_version": api_version,
        "headers": headers(model),
        "upstream": upstream,
        "platform": platform,
        "price": own_price.as_ref().map(price),
        "params": params,
        "temperature": temperature,
        "max_output_tokens": max_output_tokens,
        "force_tool": force_tool,
        "concurrency": concurrency,
        "requests_per_minute": requests_per_minute,
        "tokens_per_minute": tokens_per_minute,
        "revision": revision,
    });
    if let Some(seed) = sample_seed {
        form["sample_seed"] = json!(seed);
    }
    if *stream {
        form["stream"] = json!(true);
    }
    if let Some(region) = region {
        form["region"] = json!(region);
    }
    if !tags.is_empty() {
        form["tags"] = json!(tags);
    }
    if let Some(own) = own_application {
        form["application"] = application(own);
    }
    form
}

pub(super) fn application(application: &Application) -> Value {
    let Application {
        entry,
        folder,
        reply,
        // What it comes to counts, as the model's `revision`.
        version: _,
    } = application;
    let entry = match entry {
        Entry::Command { run, keep_alive } => json!([run, keep_alive]),
        Entry::Python { function, python } => json!([function, python]),
        Entry::Http(Service { method, url, body }) => json!([method, url, body]),
    };
    json!({ "entry": entry, "folder": folder, "reply": reply })
}

pub(super) fn headers(model: &Model) -> Value {
    let mut headers = json!({});
    for (name, value) in &model.headers {
        headers[name] = match value {
            HeaderValue::Text(text) => json!({ "text": text }),
            HeaderValue::Env(variable) => json!({ "env": variable }),
        };
    }
    headers
}

fn price(price: &Price) -> Value {
    let Price {
        input,
        output,
        cache_read,
        cache_write,
    } = price;
    json!({
        "input": input,
        "output": output,
        "cache_read": cache_read,
        "cache_write": cache_write,
    })
}

pub(super) fn message(message: &Message) -> Value {
    let Message { role, parts } = message;
    json!({ "role": role, "parts": list(parts, part) })
}

fn part(part: &Part) -> Value {
    match part {
        Part::Text(text) => json!({ "text": text }),
        Part::File(file) => json!({ "file": attachment(file) }),
        Part::Echo(turn) => json!({ "echo": turn }),
        Part::ToolResult {
            call_id,
            name,
            content,
            is_error,
        } => json!({
            "tool_result": {
                "call_id": call_id,
                "name": name,
                "content": content,
                "is_error": is_error,
            },
        }),
    }
}

pub(super) fn attachment(attachment: &Attachment) -> Value {
    let Attachment {
        sha256,
        media_type,
        bytes,
    } = attachment;
    json!({ "sha256": sha256, "media_type": media_type, "bytes": bytes })
}

pub(super) fn tool(tool: &Tool) -> Value {
    let Tool {
        spec,
        kind,
        authorize,
        idempotency_key,
    } = tool;
    json!({
        "spec": tool_spec(spec),
        "kind": tool_kind(kind),
        "authorize": authorize,
        "idempotency_key": idempotency_key,
    })
}

pub(super) fn tool_spec(spec: &ToolSpec) -> Value {
    let ToolSpec {
        name,
        description,
        parameters,
    } = spec;
    json!({ "name": name, "description": description, "parameters": parameters })
}

fn tool_kind(kind: &ToolKind) -> Value {
    match kind {
        ToolKind::Documents => json!("documents"),
        ToolKind::Reported => json!("reported"),
        ToolKind::Command {
            command: program,
            sandbox,
            max_output_bytes,
        } => json!({
            "command": {
                "command": command(program),
                "sandbox": sandbox,
                "max_output_bytes": max_output_bytes,
            },
        }),
    }
}

pub(super) fn command(command: &Command) -> Value {
    let Command {
        run,
        files,
        timeout_s,
    } = command;
    json!({ "run": run, "files": list(files, frozen_file), "timeout_s": timeout_s })
}

pub(super) fn frozen_file(file: &FrozenFile) -> Value {
    let FrozenFile { path, sha256 } = file;
    json!({ "path": path, "sha256": sha256 })
}

pub(super) fn rule(rule: &Rule) -> Value {
    let Rule {
        name,
        layer,
        when,
        assert,
        path,
        families,
    } = rule;
    json!({
        "name": name,
        "layer": layer,
        "when": when,
        "assert": assert,
        "path": path,
        "families": families,
    })
}

pub(super) fn decision(decision: &Decision) -> Value {
    let Decision {
        name,
        refusal,
        when,
        null: null_fields,
        empty,
        placeholders,
    } = decision;
    json!({
        "name": name,
        "refusal": refusal,
        "when": when,
        "null": null_fields,
        "empty": empty,
        "placeholders": placeholders,
    })
}
