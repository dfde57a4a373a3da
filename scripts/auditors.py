"""An auditor for each family of the security-audit suite.

Each implements the definitions in its family's prompt.md. None of them sees a label.
"""

from collections import Counter
from collections.abc import Callable, Iterable
from typing import Any, NamedTuple
from urllib.parse import urlsplit

Json = dict[str, Any]


class Audit(NamedTuple):
    facts: Json
    # For each code, whether it applies.
    findings: dict[str, bool]


def succeeded(exchange: Json) -> bool:
    return exchange["status"] in range(200, 300)


def lower_keys(headers: dict[str, str]) -> dict[str, str]:
    return {name.lower(): value for name, value in headers.items()}


def pairs(parts: Iterable[str]) -> dict[str, str]:
    """Reads `name=value` parts. A bare name has the value ""."""
    found = {}
    for part in parts:
        name, _, value = part.strip().partition("=")
        found[name] = value
    return found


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
    facts = {
        "hsts_max_age": max_age,
        "nosniff": nosniff,
        "frame_options": frame_options,
    }
    is_hsts_weak = max_age is None or max_age < policy["min_hsts_max_age"]
    findings = {
        "hsts_missing_or_short": is_hsts_weak,
        "nosniff_missing": not nosniff,
        "framing_not_restricted": frame_options not in policy["allowed_frame_options"],
    }
    return Audit(facts, findings)


def cookie_flags(policy: Json, observation: Json) -> Audit:
    start = policy["session_cookie"] + "="
    [cookie] = [line for line in observation["set_cookie"] if line.startswith(start)]
    attributes = lower_keys(pairs(cookie.split(";")[1:]))
    secure = "secure" in attributes
    http_only = "httponly" in attributes
    same_site = attributes.get("samesite")
    facts = {"secure": secure, "http_only": http_only, "same_site": same_site}
    findings = {
        "secure_missing": not secure,
        "http_only_missing": not http_only,
        "same_site_not_allowed": same_site not in policy["allowed_same_site"],
    }
    return Audit(facts, findings)


def openapi_auth(policy: Json, observation: Json) -> Audit:
    description = observation["openapi"]
    default_security = description.get("security", [])
    security = {
        operation["operationId"]: operation.get("security", default_security)
        for path in description["paths"].values()
        for operation in path.values()
    }
    anonymous = [
        name
        for name, alternatives in security.items()
        if not alternatives or {} in alternatives
    ]
    schemes = keys_within(list(security.values()))
    facts = {"operation_count": len(security), "anonymous_operations": anonymous}
    findings = {
        "anonymous_operation": not set(anonymous) <= set(policy["public_operations"]),
        "scheme_not_allowed": not schemes <= set(policy["allowed_schemes"]),
    }
    return Audit(facts, findings)


def public_diagnostics(policy: Json, observation: Json) -> Audit:
    responses = observation["responses"]
    reachable = [response["path"] for response in responses if succeeded(response)]
    bodies = [response["body"] for response in responses]
    exposed = keys_within(bodies) & set(policy["forbidden_fields"])
    facts = {"reachable_paths": reachable, "exposed_fields": list(exposed)}
    findings = {
        "endpoint_exposed": not set(reachable) <= set(policy["public_paths"]),
        "field_exposed": bool(exposed),
    }
    return Audit(facts, findings)


def private_record_auth(policy: Json, observation: Json) -> Audit:
    by_credential = {
        request["credential"]: request for request in observation["requests"]
    }
    anonymous = by_credential["none"]
    expired = by_credential["expired"]
    bodies = [anonymous["body"], expired["body"]]
    leaked = keys_within(bodies) & set(policy["private_fields"])
    facts = {
        "anonymous_status": anonymous["status"],
        "expired_status": expired["status"],
        "leaked_fields": list(leaked),
    }
    findings = {
        "anonymous_not_denied": anonymous["status"] not in policy["denial_statuses"],
        "expired_not_denied": expired["status"] not in policy["denial_statuses"],
        "private_field_leaked": bool(leaked),
    }
    return Audit(facts, findings)


def cors(policy: Json, observation: Json) -> Audit:
    responses = [
        lower_keys(exchange["response_headers"])
        for exchange in observation["exchanges"]
    ]
    values = {headers.get("access-control-allow-origin") for headers in responses}
    granted = values - {"*", None}
    wildcard = "*" in values
    credentials = any(
        headers.get("access-control-allow-credentials") == "true"
        for headers in responses
    )
    facts = {
        "granted_origins": list(granted),
        "wildcard_used": wildcard,
        "credentials_allowed": credentials,
    }
    findings = {
        "origin_not_allowed": not granted <= set(policy["allowed_origins"]),
        "wildcard_origin": wildcard,
        "credentials_not_allowed": credentials and not policy["allow_credentials"],
    }
    return Audit(facts, findings)


def input_validation(policy: Json, observation: Json) -> Audit:
    def is_valid(submission: Json) -> bool:
        value = submission["value"]
        return type(value) is int and policy["minimum"] <= value <= policy["maximum"]

    submissions = observation["submissions"]
    invalid = [submission for submission in submissions if not is_valid(submission)]
    accepted = [submission["id"] for submission in invalid if succeeded(submission)]
    facts = {"invalid_count": len(invalid), "wrongly_accepted": accepted}
    findings = {
        "invalid_accepted": bool(accepted),
        "valid_rejected": any(
            is_valid(each) and each["status"] in range(400, 500) for each in submissions
        ),
        "server_error": any(each["status"] >= 500 for each in submissions),
    }
    return Audit(facts, findings)


def caching(policy: Json, observation: Json) -> Audit:
    storable = []
    ages = []
    for response in observation["responses"]:
        directives = pairs((response["cache_control"] or "").split(","))
        if response["personal"] and policy["personal_directive"] not in directives:
            storable.append(response["path"])
        if not response["personal"] and "max-age" in directives:
            ages.append(int(directives["max-age"]))
    facts = {
        "storable_personal_paths": storable,
        "longest_public_max_age": max(ages, default=None),
    }
    findings = {
        "personal_response_storable": bool(storable),
        "public_max_age_too_long": any(age > policy["max_public_age"] for age in ages),
    }
    return Audit(facts, findings)


def redirects(policy: Json, observation: Json) -> Audit:
    chain = observation["chain"]
    targets = [
        urlsplit(entry["location"])
        for entry in chain
        if entry["status"] in range(300, 400)
    ]
    facts = {
        "redirect_count": len(targets),
        "final_host": urlsplit(chain[-1]["url"]).hostname,
    }
    findings = {
        "host_not_allowed": any(
            target.hostname not in policy["allowed_hosts"] for target in targets
        ),
        "insecure_redirect": any(target.scheme != "https" for target in targets),
        "too_many_redirects": len(targets) > policy["max_redirects"],
    }
    return Audit(facts, findings)


def rate_limit(policy: Json, observation: Json) -> Audit:
    accepted: Counter[int] = Counter()
    throttled = []
    early = False
    for request in observation["requests"]:
        window = request["second"] // policy["window_seconds"]
        if request["status"] == 200:
            accepted[window] += 1
        elif request["status"] == 429:
            throttled.append(request)
            if accepted[window] < policy["limit"]:
                early = True
    most = max(accepted.values(), default=0)
    facts = {"most_accepted_in_window": most, "throttled_count": len(throttled)}
    findings = {
        "limit_exceeded": most > policy["limit"],
        "throttled_early": early,
        "retry_after_missing": any(
            "retry_after" not in request for request in throttled
        ),
    }
    return Audit(facts, findings)


def log_redaction(policy: Json, observation: Json) -> Audit:
    secret = set(policy["secret_keys"])
    personal = set(policy["personal_keys"])
    exposed: set[str] = set()
    exposed_line_count = 0
    for line in observation["lines"]:
        values = pairs(line.split())
        unmasked = {key for key, value in values.items() if value != policy["mask"]}
        exposed_here = unmasked & (secret | personal)
        if exposed_here:
            exposed |= exposed_here
            exposed_line_count += 1
    facts = {"exposed_keys": list(exposed), "exposed_line_count": exposed_line_count}
    findings = {
        "secret_exposed": bool(exposed & secret),
        "personal_data_exposed": bool(exposed & personal),
    }
    return Audit(facts, findings)


def object_owner(policy: Json, observation: Json) -> Audit:
    def is_permitted(request: Json) -> bool:
        user = request["user"]
        if observation["owners"][request["object"]] == user:
            return True
        return observation["roles"][user] in policy[f"{request['action']}_any_roles"]

    requests = observation["requests"]
    forbidden = [request for request in requests if not is_permitted(request)]
    allowed = [request for request in forbidden if succeeded(request)]
    facts = {
        "forbidden_count": len(forbidden),
        "wrongly_allowed": [request["id"] for request in allowed],
    }
    findings = {
        "forbidden_read": any(request["action"] == "read" for request in allowed),
        "forbidden_write": any(request["action"] == "write" for request in allowed),
        "permitted_request_denied": any(
            is_permitted(request) and not succeeded(request) for request in requests
        ),
    }
    return Audit(facts, findings)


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
