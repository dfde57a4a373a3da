//! Holds each row of the table to its examples.

use repeval_core::Api;
use serde_json::{Value, json};

use super::complaint::{Complaint, plain_text_as_error};
use super::forms::{Form, Meaning, TABLE, form_of};
use crate::{FaultKind, decode};

struct Example {
    form: &'static Form,
    status: u16,
    body: &'static str,
}

fn examples() -> Vec<Example> {
    let mut examples = Vec::new();
    for form in &TABLE.forms {
        assert!(!form.senders.is_empty(), "no sender: {form:?}");
        assert!(!form.examples.is_empty(), "no example: {form:?}");
        for example in &form.examples {
            let (status, body) = example.split_once(' ').unwrap();
            let status = status.parse().unwrap();
            examples.push(Example { form, status, body });
        }
    }
    examples
}

fn row_of(status: u16, body: &Value) -> &'static Form {
    form_of(&Complaint::read(status, body)).unwrap_or_else(|| panic!("no row fits {body}"))
}

fn error(message: String) -> Value {
    json!({ "error": { "message": message } })
}

#[test]
fn each_example_is_caught_by_its_own_row_and_decoded_as_that_says() {
    for Example { form, status, body } in examples() {
        let parsed = serde_json::from_str(body).unwrap_or_else(|_| plain_text_as_error(body));
        let row = row_of(status, &parsed);
        assert!(std::ptr::eq(row, form), "{body} is caught by {row:?}");

        let decoded = decode(Api::Chat, status, body.as_bytes());
        match (form.means, decoded) {
            (Meaning::Reply(_), Ok(_)) => {}
            (Meaning::Fault(kind), Err(fault)) => assert_eq!(fault.kind, kind, "{body}"),
            (_, decoded) => panic!("{body} is decoded as {decoded:?}"),
        }
    }
}

#[test]
fn an_error_means_the_same_inside_a_gateways() {
    for Example { form, status, body } in examples() {
        if status == 200 || body.starts_with('<') {
            continue;
        }
        let upstream = serde_json::from_str(body).unwrap_or_else(|_| error(body.to_owned()));
        let wrapped = [
            json!({ "error": { "message": "m", "metadata": { "raw": body } } }),
            error(format!("litellm.APIError: OpenAIException - {body}")),
            error(format!(
                "litellm.BadRequestError: BedrockException - {upstream}. Received Model Group=m"
            )),
            error(format!("azure-openai error: {body}")),
        ];
        for body in wrapped {
            assert_eq!(row_of(status, &body).means, form.means, "{body}");
        }
    }
}

#[test]
fn a_phrase_counts_at_the_start_of_a_message_and_not_where_it_is_quoted() {
    for form in &TABLE.forms {
        let status = form.examples[0][..3].parse().unwrap();
        for phrase in form.opens.iter().flatten() {
            let words = phrase.replace('*', "x");
            let row = row_of(status, &error(words.clone()));
            assert!(std::ptr::eq(row, form), "{words} is caught by {row:?}");

            for quoting in [
                format!("Cannot use this text: {words}"),
                format!("Cannot use this text: {}", error(words.clone())),
                format!("'Now {words}' is not allowed"),
            ] {
                let means = row_of(400, &error(quoting.clone())).means;
                assert_eq!(means, Meaning::Fault(FaultKind::Rejected), "{quoting}");
            }
        }
    }
}
