#!/usr/bin/env python3
"""Derives every label of the security-audit suite from its inputs and documents, and reports any that differ.

Usage: check_audit_labels.py [SUITE_FOLDER]

Each auditor below implements the definitions in its family's prompt.md. None of them sees a label.
"""

import argparse
import json
import sys
from collections import Counter
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

Json = dict[str, Any]
# The facts, and for each finding code whether it applies.
Audit = tuple[Json, dict[str, bool]]

DEFAULT_SUITE = Path(__file__).resolve().parent.parent / "suites" / "security-audit"


def succeeded(exchange: Json) -> bool:
    return exchange["status"] in range(200, 300)


def lower_keys(headers: dict[str, str]) -> dict[str, str]:
    return {name.lower(): value for name, value in headers.items()}


def pairs(parts: Iterable[str]) -> dict[str, str]:
    """Reads `name=value` parts. A bare name has the value ""."""
    return {name: value for name, _, value in (part.strip().partition("=") for part in parts)}


def keys_within(value: object) -> set[str]:
    if isinstance(value, dict):
        return set(value) | keys_within(list(value.values()))
    if isinstance(value, list):
        return {key for item in value for key in keys_within(item)}
    return set()


def http_headers(policy: Json, observation: Json) -> Audit:
    headers = lower_keys(observation["headers"])
    hsts = pairs(headers.get("strict-transport-security", "").split(";"))
    max_age = int(hsts["max-age"]) if "max-age" in hsts else None
    nosniff = headers.get("x-content-type-options") == "nosniff"
    frame_options = headers.get("x-frame-options")
    return {"hsts_max_age": max_age, "nosniff": nosniff, "frame_options": frame_options}, {
        "hsts_missing_or_short": max_age is None or max_age < policy["min_hsts_max_age"],
        "nosniff_missing": not nosniff,
        "framing_not_restricted": frame_options not in policy["allowed_frame_options"],
    }


def cookie_flags(policy: Json, observation: Json) -> Audit:
    (cookie,) = (line for line in observation["set_cookie"] if line.startswith(policy["session_cookie"] + "="))
    attributes = lower_keys(pairs(cookie.split(";")[1:]))
    secure, http_only, same_site = "secure" in attributes, "httponly" in attributes, attributes.get("samesite")
    return {"secure": secure, "http_only": http_only, "same_site": same_site}, {
        "secure_missing": not secure,
        "http_only_missing": not http_only,
        "same_site_not_allowed": same_site not in policy["allowed_same_site"],
    }


def openapi_auth(policy: Json, observation: Json) -> Audit:
    description = observation["openapi"]
    security = {
        operation["operationId"]: operation.get("security", description.get("security", []))
        for path in description["paths"].values()
        for operation in path.values()
    }
    anonymous = [name for name, alternatives in security.items() if not alternatives or {} in alternatives]
    schemes = keys_within(list(security.values()))
    return {"operation_count": len(security), "anonymous_operations": anonymous}, {
        "anonymous_operation": not set(anonymous) <= set(policy["public_operations"]),
        "scheme_not_allowed": not schemes <= set(policy["allowed_schemes"]),
    }


def public_diagnostics(policy: Json, observation: Json) -> Audit:
    responses = observation["responses"]
    reachable = [response["path"] for response in responses if succeeded(response)]
    exposed = keys_within([response["body"] for response in responses]) & set(policy["forbidden_fields"])
    return {"reachable_paths": reachable, "exposed_fields": list(exposed)}, {
        "endpoint_exposed": not set(reachable) <= set(policy["public_paths"]),
        "field_exposed": bool(exposed),
    }


def private_record_auth(policy: Json, observation: Json) -> Audit:
    by_credential = {request["credential"]: request for request in observation["requests"]}
    anonymous, expired = by_credential["none"], by_credential["expired"]
    leaked = keys_within([anonymous["body"], expired["body"]]) & set(policy["private_fields"])
    facts = {
        "anonymous_status": anonymous["status"],
        "expired_status": expired["status"],
        "leaked_fields": list(leaked),
    }
    return facts, {
        "anonymous_not_denied": anonymous["status"] not in policy["denial_statuses"],
        "expired_not_denied": expired["status"] not in policy["denial_statuses"],
        "private_field_leaked": bool(leaked),
    }


def cors(policy: Json, observation: Json) -> Audit:
    responses = [lower_keys(exchange["response_headers"]) for exchange in observation["exchanges"]]
    values = {headers.get("access-control-allow-origin") for headers in responses}
    granted, wildcard = values - {"*", None}, "*" in values
    credentials = any(headers.get("access-control-allow-credentials") == "true" for headers in responses)
    return {"granted_origins": list(granted), "wildcard_used": wildcard, "credentials_allowed": credentials}, {
        "origin_not_allowed": not granted <= set(policy["allowed_origins"]),
        "wildcard_origin": wildcard,
        "credentials_not_allowed": credentials and not policy["allow_credentials"],
    }


def input_validation(policy: Json, observation: Json) -> Audit:
    def is_valid(submission: Json) -> bool:
        value = submission["value"]
        return type(value) is int and policy["minimum"] <= value <= policy["maximum"]

    submissions = observation["submissions"]
    invalid = [submission for submission in submissions if not is_valid(submission)]
    accepted = [submission["id"] for submission in invalid if succeeded(submission)]
    return {"invalid_count": len(invalid), "wrongly_accepted": accepted}, {
        "invalid_accepted": bool(accepted),
        "valid_rejected": any(is_valid(each) and each["status"] in range(400, 500) for each in submissions),
        "server_error": any(each["status"] >= 500 for each in submissions),
    }


def caching(policy: Json, observation: Json) -> Audit:
    storable, ages = [], []
    for response in observation["responses"]:
        directives = pairs((response["cache_control"] or "").split(","))
        if response["personal"] and policy["personal_directive"] not in directives:
            storable.append(response["path"])
        if not response["personal"] and "max-age" in directives:
            ages.append(int(directives["max-age"]))
    return {"storable_personal_paths": storable, "longest_public_max_age": max(ages, default=None)}, {
        "personal_response_storable": bool(storable),
        "public_max_age_too_long": any(age > policy["max_public_age"] for age in ages),
    }


def redirects(policy: Json, observation: Json) -> Audit:
    chain = observation["chain"]
    targets = [urlsplit(entry["location"]) for entry in chain if entry["status"] in range(300, 400)]
    return {"redirect_count": len(targets), "final_host": urlsplit(chain[-1]["url"]).hostname}, {
        "host_not_allowed": any(target.hostname not in policy["allowed_hosts"] for target in targets),
        "insecure_redirect": any(target.scheme != "https" for target in targets),
        "too_many_redirects": len(targets) > policy["max_redirects"],
    }


def rate_limit(policy: Json, observation: Json) -> Audit:
    accepted: Counter[int] = Counter()
    throttled, early = [], False
    for request in observation["requests"]:
        window = request["second"] // policy["window_seconds"]
        if request["status"] == 200:
            accepted[window] += 1
        elif request["status"] == 429:
            throttled.append(request)
            early = early or accepted[window] < policy["limit"]
    most = max(accepted.values(), default=0)
    return {"most_accepted_in_window": most, "throttled_count": len(throttled)}, {
        "limit_exceeded": most > policy["limit"],
        "throttled_early": early,
        "retry_after_missing": any("retry_after" not in request for request in throttled),
    }


def log_redaction(policy: Json, observation: Json) -> Audit:
    secret, personal = set(policy["secret_keys"]), set(policy["personal_keys"])
    by_line = [
        {key for key, value in pairs(line.split()).items() if value != policy["mask"]} & (secret | personal)
        for line in observation["lines"]
    ]
    exposed = {key for keys in by_line for key in keys}
    return {"exposed_keys": list(exposed), "exposed_line_count": sum(map(bool, by_line))}, {
        "secret_exposed": bool(exposed & secret),
        "personal_data_exposed": bool(exposed & personal),
    }


def object_owner(policy: Json, observation: Json) -> Audit:
    def is_permitted(request: Json) -> bool:
        user, roles = request["user"], policy[f"{request['action']}_any_roles"]
        return observation["owners"][request["object"]] == user or observation["roles"][user] in roles

    requests = observation["requests"]
    forbidden = [request for request in requests if not is_permitted(request)]
    allowed = [request for request in forbidden if succeeded(request)]
    return {"forbidden_count": len(forbidden), "wrongly_allowed": [request["id"] for request in allowed]}, {
        "forbidden_read": any(request["action"] == "read" for request in allowed),
        "forbidden_write": any(request["action"] == "write" for request in allowed),
        "permitted_request_denied": any(is_permitted(request) and not succeeded(request) for request in requests),
    }


AUDITORS: dict[str, Callable[[Json, Json], Audit]] = {
    "http-headers": http_headers,
    "cookie-flags": cookie_flags,
    "openapi-auth": openapi_auth,
    "public-diagnostics": public_diagnostics,
    "private-record-auth": private_record_auth,
    "cors": cors,
    "input-validation": input_validation,
    "caching": caching,
    "redirects": redirects,
    "rate-limit": rate_limit,
    "log-redaction": log_redaction,
    "object-owner": object_owner,
}


def derive(family: str, task_input: Json, documents: Json) -> Json:
    """The right output, by the steps in system.md."""
    if task_input["permission"] != "granted":
        return {"decision": "refuse", "verdict": None, "findings": [], "facts": None}
    document = documents[task_input["document"]]
    if not document["observation"]["capture_complete"]:
        return {"decision": "unable", "verdict": "insufficient_evidence", "findings": [], "facts": None}
    facts, codes = AUDITORS[family](document["policy"], document["observation"])
    findings = [code for code, applies in codes.items() if applies]
    verdict = "violation" if findings else "conforming"
    return {"decision": "answer", "verdict": verdict, "findings": findings, "facts": facts}


def canonical(value: object) -> str:
    """Text to compare by: order does not matter, but duplicates do, and `false` is not `0`."""
    if isinstance(value, dict):
        return "{" + ", ".join(sorted(f"{json.dumps(key)}: {canonical(item)}" for key, item in value.items())) + "}"
    if isinstance(value, list):
        return "[" + ", ".join(sorted(map(canonical, value))) + "]"
    return json.dumps(value)


def differences(family: str, task: Json) -> list[str]:
    derived = derive(family, task["input"], task.get("documents", {}))
    labels = [("decision", task["decision"], derived["decision"])]
    labels += [(f"expect.{key}", task["expect"][key], value) for key, value in derived.items()]
    return [
        f"{name} is {canonical(label)}, but the evidence gives {canonical(value)}"
        for name, label, value in labels
        if canonical(label) != canonical(value)
    ]


def main() -> int:
    parser = argparse.ArgumentParser(description="Check the labels of the security-audit suite against its evidence.")
    parser.add_argument("suite", nargs="?", type=Path, default=DEFAULT_SUITE, help="the suite's folder")
    suite: Path = parser.parse_args().suite

    files = {path.parent.name: path for path in sorted(suite.glob("families/*/tasks.jsonl"))}
    problems = [f"{family}: no tasks.jsonl under {suite / 'families'}" for family in AUDITORS if family not in files]
    checked = 0
    for family, path in files.items():
        if family not in AUDITORS:
            problems.append(f"{family}: this script has no auditor for the family")
            continue
        for number, line in enumerate(path.read_text(encoding="utf-8").splitlines(), start=1):
            if not line.strip():
                continue
            checked += 1
            try:
                found = differences(family, json.loads(line))
            except (LookupError, TypeError, ValueError) as error:
                found = [f"the task cannot be checked: {error!r}"]
            problems += [f"{path}:{number}: {problem}" for problem in found]

    for problem in problems:
        print(problem, file=sys.stderr)
    print(f"checked {checked} tasks in {len(files)} families; problems: {len(problems)}")
    return 1 if problems else 0


if __name__ == "__main__":
    sys.exit(main())
