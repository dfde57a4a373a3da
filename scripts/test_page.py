"""Uses the HTML pages in Chromium, as a reader would.

Usage: AXE_CORE=path/to/axe.min.js pytest scripts/test_page.py
"""

import os
import re
import shutil
from pathlib import Path

import pytest
from playwright.sync_api import expect, sync_playwright

from harness import ROOT, repeval, serve_as_vllm
from page_runs import (
    FAILING_TASKS,
    LARGE_NUMBER,
    LONG_NAME,
    MIXED_TASKS,
    REJECTED_TRIALS,
    REPEATS,
    TRIALS,
    WRONG_TRIALS,
    make_run_of_many_tasks,
    write_page,
    write_pages_of_cells,
)

PHONE = {"width": 390, "height": 844}
SCAN_WIDTH = 560


@pytest.fixture(scope="module")
def pages(tmp_path_factory):
    folder = tmp_path_factory.mktemp("pages")
    pages = write_pages_of_cells(folder)
    run = make_run_of_many_tasks(folder)
    pages["many"] = write_page(folder, "many", "report", run.name)
    example = str(ROOT / "runs" / "example.db")
    pages["example"] = write_page(folder, "example", "report", example)
    return pages


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"))


@pytest.fixture
def page(browser):
    context = browser.new_context(viewport={"width": 1280, "height": 900}, offline=True)
    page = context.new_page()
    errors = []
    page.on("pageerror", lambda error: errors.append(error.message))
    yield page
    context.close()
    assert not errors


def section(page, title):
    heading = page.get_by_role("heading", name=title, level=2)
    return page.locator("section", has=heading)


def expect_trials(page, count):
    expect(page.locator("#status")).to_have_text(re.compile(f"^{count} of "))


def open_first_trial(page):
    page.locator("#trials a").first.click()
    return page.get_by_role("dialog")


def scrolls_sideways(element):
    return element.evaluate("element => element.scrollWidth > element.clientWidth")


def test_the_page_opens_with_what_was_found(page, pages):
    page.goto(pages["cells-5"])
    answer = section(page, "What was found")
    expect(answer).to_be_in_viewport(ratio=1)
    expect(answer).to_contain_text("In group control: All 5 are level")
    expect(answer).to_contain_text("simulated-4 × repairing has the highest success")
    expect(answer).to_contain_text("have the cause wrong_value")
    expect(answer).to_contain_text("What to try: read these outputs")
    expect(answer).to_contain_text("Gate group=control:success>=0.9 holds")

    page.goto(pages["example"])
    expect(answer).to_contain_text("25.0%, but its lead may be chance")


def test_errors_are_told_at_the_top_and_lead_to_their_trials(page, pages):
    page.goto(pages["many"])
    answer = section(page, "What was found")
    expect(answer).to_contain_text(f"{REJECTED_TRIALS} of {TRIALS} trials ended in an")
    answer.get_by_role("link", name="See the errors").click()
    expect_trials(page, REJECTED_TRIALS)


def test_cells_are_ranked_under_a_heading_for_each_group(page, pages):
    page.goto(pages["cells-5"])
    parts = section(page, "Leaderboard").locator("table").first.locator("tbody")
    expect(parts.locator(".part")).to_have_text(["group tickets", "group control"])
    rows = parts.first.locator("tr:not(.part)")
    rates = rows.locator("td:has(.range) b").all_inner_texts()
    numbers = [float(rate.rstrip("%")) for rate in rates]
    assert len(numbers) == 5 and numbers == sorted(numbers, reverse=True)
    plots = section(page, "Quality against cost and speed").locator("svg")
    expect(plots).to_have_count(4)
    expect(plots.first.locator("circle")).to_have_count(5)


def test_a_tolerated_cause_is_not_why_trials_failed(page, pages):
    page.goto(pages["cells-5"])
    expect(section(page, "Why trials failed")).not_to_contain_text("code_fence")
    expect(section(page, "Tolerated findings")).to_contain_text("code_fence")


def test_an_open_trial_has_an_address_and_back_closes_it(page, pages):
    page.goto(pages["example"])
    page.get_by_label("Result").select_option("success")
    title = open_first_trial(page).locator("h2").inner_text()
    address = page.url

    page.go_back()
    expect(page.get_by_role("dialog")).to_be_hidden()
    expect_trials(page, 8)

    page.goto("about:blank")
    page.goto(address)
    expect(page.get_by_role("dialog").locator("h2")).to_have_text(title)
    page.get_by_role("button", name="Close").click()
    expect(page).not_to_have_url(re.compile("trial="))
    expect(page.get_by_label("Result")).to_have_value("success")
    expect_trials(page, 8)


def test_filters_and_list_agree_after_back_and_forward(page, pages):
    page.goto(pages["many"])
    section(page, "Rates").get_by_role("link").first.click()
    failed = WRONG_TRIALS + REJECTED_TRIALS
    steps = [(page.go_back, "", TRIALS), (page.go_forward, "not-success", failed)]
    for step, result, trials in [*steps, (page.reload, "not-success", failed)]:
        step()
        expect(page.get_by_label("Result")).to_have_value(result)
        expect_trials(page, trials)


@pytest.mark.parametrize(
    ("name", "words", "trials"),
    [
        ("example", "refund", 8),
        ("example", "shipping", 6),
        ("example", "team billing", 26),
        ("example", "cut off after", 12),
        ("cells-1", "ZÜRICH", 120),
        ("many", "日本 title='run'>", FAILING_TASKS * REPEATS),
        ("example", "(a|", 0),
    ],
)
def test_search_finds_each_word_and_shows_it(page, pages, name, words, trials):
    page.goto(pages[name])
    page.get_by_label("Search", exact=True).fill(words)
    expect_trials(page, trials)
    for match in page.locator("#trials .match").all():
        marked = {mark.lower() for mark in match.locator("mark").all_inner_texts()}
        assert marked == set(words.lower().split())


def test_the_mixed_tasks_can_be_walked_with_their_repeats_side_by_side(page, pages):
    page.goto(pages["many"])
    page.get_by_role("button", name="Next tasks").click()
    expect(page.locator("#grid-status")).to_have_text("Tasks 21 to 40 of 1200")
    page.get_by_label("Show").select_option(
        label=f"tasks whose repeats differ ({MIXED_TASKS})"
    )
    page.locator("#grid td a").first.click()
    for task in range(FAILING_TASKS, FAILING_TASKS + MIXED_TASKS):
        expect(page.locator("#chosen-title")).to_contain_text(f"t{task} in")
        replies = page.locator("#repeats .sides pre")
        assert sorted(replies.all_inner_texts()) == [
            *['{"team": "billing"}'] * (REPEATS - 1),
            '{"team": "sales"}',
        ]
        assert len({reply.bounding_box()["y"] for reply in replies.all()}) == 1
        page.get_by_role("button", name="Next task", exact=True).click(force=True)


def test_a_square_and_a_result_both_apply(page, pages):
    page.goto(pages["many"] + "#show=mixed")
    page.locator("#grid td a").first.click()
    expect_trials(page, REPEATS)
    page.get_by_label("Result").select_option("not-success")
    expect_trials(page, 1)


def test_a_field_leads_to_the_trials_that_have_it_wrong(page, pages):
    page.goto(pages["many"])
    section(page, "Fields").get_by_role("link").click()
    expect_trials(page, WRONG_TRIALS)


def test_a_repair_is_marked_between_the_replies(page, pages):
    page.goto(pages["cells-1"] + "#cause=not_json")
    turns = open_first_trial(page).locator("#trial-body > .turn")
    expect(turns).to_have_class(["turn reply", "turn repair", "turn reply"])
    expect(turns.nth(1)).to_contain_text("asking for a repair")


def test_a_trial_marks_its_faulty_fields_and_keeps_text_as_text(page, pages):
    page.goto(pages["many"] + "#cause=extra_field")
    dialog = open_first_trial(page)
    team = dialog.locator(".fields tbody tr").first
    expect(team.locator("th, td")).to_have_text(
        ["/team", '"billing"', '"sales" ✗ wrong_value']
    )
    expect(dialog.locator(".fields .bad").last).to_contain_text(str(LARGE_NUMBER))

    dialog.get_by_text("The raw response").click()
    expect(dialog.locator("details pre").last).to_contain_text("</script></td><b>x</b>")
    assert page.locator("img, pre b").count() == 0 and page.title() != "run"


def test_a_trial_that_is_not_held_names_a_command_that_shows_it(page, pages):
    page.goto(pages["many"] + "#search=t1199")
    command = open_first_trial(page).locator("code").inner_text().split()
    folder = Path(pages["many"].removeprefix("file://")).parent
    assert "Task f/t1199" in repeval(folder, *command[1:]).stdout


@pytest.mark.parametrize("width", [1280, 1440, 1920])
def test_a_desktop_shows_every_column(page, pages, width):
    page.set_viewport_size({"width": width, "height": 900})
    page.goto(pages["cells-8"])
    leaderboard = section(page, "Leaderboard").locator(".card").first
    expect(leaderboard).to_contain_text("protocol")
    for element in [leaderboard, page.locator("#grid"), page.locator("html")]:
        assert not scrolls_sideways(element)


def test_names_stay_in_view_when_the_grid_is_scrolled(page, pages):
    page.goto(pages["cells-30"])
    grid = page.locator("#grid")
    grid.scroll_into_view_if_needed()
    assert scrolls_sideways(grid)
    grid.evaluate("grid => grid.scrollTo(grid.scrollWidth, grid.scrollHeight)")
    expect(grid.locator("tbody th").last).to_be_in_viewport(ratio=0.9)
    expect(grid.locator("thead th").last).to_be_in_viewport(ratio=0.9)


def test_a_phone_shows_a_trial_with_a_long_name(page, pages):
    page.set_viewport_size(PHONE)
    for name in ["compare", "history", "cells-30"]:
        page.goto(pages[name])
        assert not scrolls_sideways(page.locator("html")), name
    page.get_by_label("Search", exact=True).fill(LONG_NAME)
    dialog = open_first_trial(page)
    body = dialog.locator("#trial-body")
    assert not scrolls_sideways(dialog) and not scrolls_sideways(body)
    body.evaluate("body => body.scrollTo(0, body.scrollHeight)")
    expect(dialog.get_by_role("button", name="Close")).to_be_in_viewport(ratio=1)

    lines_of_each_word = """title => [...title.childNodes].map(node => {
        const range = new Range();
        range.selectNodeContents(node);
        return range.getClientRects().length;
    })"""
    assert max(dialog.locator("h2").evaluate(lines_of_each_word)) == 1


def test_the_keyboard_reaches_everything_in_a_few_keys(page, pages):
    search = page.get_by_label("Search", exact=True)
    for keys in [["Tab", "Enter"], ["/"]]:
        page.goto("about:blank")
        page.goto(pages["many"])
        for key in keys:
            page.keyboard.press(key)
        expect(search).to_be_focused()
        expect(search).to_be_in_viewport()

    page.get_by_role("button", name="Show more").press("Enter")
    link = page.locator("#trials a").nth(50)
    expect(link).to_be_focused()
    page.keyboard.press("Enter")
    page.keyboard.press("Escape")
    expect(page).not_to_have_url(re.compile("trial="))
    expect(link).to_be_focused()

    page.get_by_role("button", name="Next tasks").focus()
    for key in ["Tab", "ArrowDown", "ArrowRight", "Enter"]:
        page.keyboard.press(key)
    expect(page.locator("#chosen-title")).to_contain_text("t1 in")


def test_the_theme_outlasts_a_reload(page, pages):
    page.goto(pages["example"])
    background = "getComputedStyle(document.body).backgroundColor"
    light = page.evaluate(background)
    page.get_by_role("button", name="Light or dark").click()
    dark = page.evaluate(background)
    page.reload()
    assert page.evaluate(background) == dark != light


def test_an_image_is_shown_beside_its_answer(page, tmp_path):
    suite = str(ROOT / "suites" / "invoices")
    with serve_as_vllm(tmp_path, "{}"):
        repeval(tmp_path, "run", suite, "--model", "vllm/simulated")
    page.goto(write_page(tmp_path, "images", "report") + "#search=scan")
    image = open_first_trial(page).get_by_role("img", name="documents/scan.png")
    expect(image).to_have_js_property("naturalWidth", SCAN_WIDTH)


def test_a_comparison_shows_old_and_new_side_by_side(page, pages):
    page.goto(pages["compare"])
    expect(section(page, "What was found")).to_contain_text("the new side is worse")
    flip = section(page, "flipped").locator("details[open]").first
    expect(flip.locator(".fields tbody tr").first.locator("th, td")).to_have_text(
        ["/team", '"billing"', '"billing"', '"sales" ✗ wrong_value']
    )
    old, new = flip.locator(".sides pre").all()
    assert "billing" in old.inner_text() and "sales" in new.inner_text()
    assert old.bounding_box()["y"] == new.bounding_box()["y"]


def test_a_history_plots_each_run_and_flags_its_moves(page, pages):
    page.goto(pages["history"])
    expect(section(page, "What was found")).to_contain_text("success rose")
    dots = page.locator("svg").first.locator("circle")
    expect(dots).to_have_class(["", "flagged", "flagged"])
    first, worse, mended = (dot.bounding_box()["y"] for dot in dots.all())
    assert worse > mended >= first - 5


def violations(page):
    page.evaluate(Path(os.environ["AXE_CORE"]).read_text())
    found = page.evaluate("axe.run({ resultTypes: ['violations'] })")["violations"]
    return [(one["id"], one["nodes"][0]["html"]) for one in found]


@pytest.mark.parametrize("theme", ["light", "dark"])
@pytest.mark.parametrize("name", ["cells-5", "compare", "history"])
def test_axe_finds_no_barrier(page, pages, name, theme):
    page.emulate_media(color_scheme=theme)
    if theme == "dark":
        page.set_viewport_size(PHONE)
    page.goto(pages[name] + "#task=1&search=sales")
    page.evaluate("document.querySelectorAll('details').forEach(d => d.open = true)")
    assert violations(page) == []
    if name == "cells-5":
        open_first_trial(page)
        assert violations(page) == []
