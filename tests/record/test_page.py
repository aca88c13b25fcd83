"""The report in a real browser."""

import json
import shutil

import pytest
from playwright.async_api import async_playwright, expect

from agent.record.report import write_report
from tests.record.toy_runs import small_world, toy_folder, wide_world

pytestmark = pytest.mark.anyio

MARKUP = '</script><img src="x.png" onerror="alert(1)"><b>bold</b>{{ 7 * 7 }}'


@pytest.fixture(scope="module")
async def browser():
    program = shutil.which("chromium") or shutil.which("chromium-browser")
    if not program:
        pytest.skip("NO BROWSER: put `chromium` on PATH to test the report's page.")
    async with async_playwright() as playwright:
        browser = await playwright.chromium.launch(executable_path=program)
        yield browser
        await browser.close()


@pytest.fixture
async def show(browser):
    """Opens a run's report. The test fails if the page logs anything or asks for anything."""
    page, trouble = await browser.new_page(), []
    page.on("console", lambda message: trouble.append(message.text))
    page.on("pageerror", trouble.append)
    page.on("dialog", lambda dialog: trouble.append(dialog.message))
    page.on("request", lambda r: r.is_navigation_request() or trouble.append(r.url))

    async def show(folder):
        await page.goto(write_report(folder, None).as_uri())
        return page

    yield show
    await page.close()
    assert trouble == []


def node(page, text):
    return page.get_by_role("treeitem").filter(has_text=text)


async def test_a_click_shows_a_goal_with_its_draft_proof_and_exchange(show, tmp_path):
    page = await show(await toy_folder(tmp_path, small_world(), {"t": "top", "u": "stuck"}))
    await expect(page.locator("h1")).to_have_text("1 of 2 theorems proved")
    await node(page, "goal_right").click()
    detail = page.locator("#detail")
    await expect(detail.locator("h3")).to_have_text("A goal of t, at depth 1")
    await expect(detail.locator(".columns").first.locator("pre")).to_have_text(
        ["leaf (sorry) one (sorry)", "leaf (sorry) one (sorry)", "leaf (auto) one (auto)"]
    )
    await detail.locator("summary").click()
    await expect(detail.locator("details")).to_contain_text(
        "```\nleaf one\n```", use_inner_text=True
    )
    assert await page.locator("#edges .dashed").get_attribute("d")
    await expect(page.locator("#timeline .life")).to_have_count(4)


async def test_the_keyboard_folds_unfolds_and_opens_nodes(show, tmp_path):
    page = await show(await toy_folder(tmp_path, small_world(), {"t": "top"}))
    for _ in range(4):
        await page.keyboard.press("Tab")
    await expect(node(page, "goal_top")).to_be_focused()
    await page.keyboard.press("ArrowLeft")
    await expect(page.get_by_role("treeitem")).to_have_count(1)
    for key in "Enter", "ArrowRight", "ArrowDown":
        await page.keyboard.press(key)
    await expect(node(page, "goal_left")).to_be_focused()
    await expect(page.locator("#detail .statement")).to_have_text("goal_left")


async def test_markup_stays_text_and_symbols_become_glyphs(show, tmp_path):
    folder = await toy_folder(tmp_path, small_world(), {MARKUP: "top"})
    graph = folder.read("graph")
    for each in graph["nodes"]:
        each.update(messages=[MARKUP, r"\<forall>x\<^sub>1"], draft=MARKUP)
    folder.write("graph", graph)
    for file in folder.exchanges.iterdir():
        file.write_text(json.dumps({**json.loads(file.read_text()), "answer": MARKUP}))
    page = await show(folder)
    await expect(page.locator("#detail h3")).to_have_text(MARKUP)
    await expect(page.locator("#detail pre", has_text=MARKUP)).to_have_count(3)
    await expect(page.locator("#detail")).to_contain_text("∀x₁")
    await expect(page.locator("img")).to_have_count(0)


async def test_a_large_run_starts_folded_and_unfolds_on_demand(show, tmp_path):
    page = await show(await toy_folder(tmp_path, wide_world(15), {"t": "top"}))
    assert 15 < await page.get_by_role("treeitem").count() <= 150
    await page.get_by_role("button", name="Unfold all").click()
    await expect(page.locator(".node.goal")).to_have_count(1 + 15 + 15 * 15)


async def test_a_long_timeline_draws_the_rows_that_are_scrolled_to(show, tmp_path):
    world = wide_world(9)
    world.drafts |= {goal: ["last"] for goal in world.easy}
    world.easy = {"last"}
    page = await show(await toy_folder(tmp_path, world, {"t": "top"}, max_calls=100))
    rows = page.locator("#timeline .label")
    assert await rows.count() < 1 + 9 + 9 * 9
    await page.locator("#timeline").evaluate("panel => panel.scrollTo(0, panel.scrollHeight)")
    await rows.filter(has_text="goal_e8x8").click()
    await expect(page.locator("#detail .statement")).to_have_text("goal_e8x8")


async def test_a_run_with_no_theorem_has_a_page_too(show, tmp_path):
    page = await show(await toy_folder(tmp_path, small_world(), {}))
    await expect(page.locator("h1")).to_have_text("No theorem has been started")
