"""The tabs Columns, Target, Segments and Rows."""

import pandas as pd
from playwright.sync_api import expect

from tests.browser.view import View

BIRDS = "datasets.penguins().table.rename(index='bird {}'.format), epochs=4"
MARKUP = "<b>big</b> birds"


def enter(field, text):
    field.fill(text)
    field.press("Enter")


def test_segments_are_edited_survive_retraining_and_reach_the_page(notebook, page):
    view = View.open(notebook, f"{BIRDS}, n_clusters=3")
    tab, legend = view.panel("segments"), view.button("legend", "grid")
    view.button("segments").click()
    enter(tab.get_by_label("Name of segment 1"), MARKUP)
    expect(legend.first).to_have_text(MARKUP)
    tab.locator("[data-key='merge 2']").select_option(index=1)
    expect(legend).to_have_count(2)
    view.button("undo").click()
    expect(legend).to_have_count(3)
    notebook.execute("e.selected_nodes = [0, 1]")
    expect(view.control("move")).to_contain_text("2 selected nodes")
    view.control("move").select_option(label="a new segment")
    expect(tab.get_by_label("Name of segment 4")).to_be_focused()
    view.page.keyboard.type("corner\n")
    expect(legend.last).to_have_text("corner")

    view.button("columns").click()
    enter(view.root.get_by_label("Weight of bill_depth_mm"), "-1")
    expect(view.panel("columns")).to_contain_text("'bill_depth_mm'")
    expect(view.root.get_by_label("Weight of bill_depth_mm")).to_have_value("1")
    enter(view.root.get_by_label("Weight of bill_depth_mm"), "1.1")
    expect(view.panel("map")).to_contain_text("carried over")
    view.button("code").click()
    expect(view.root.locator(".sw-code")).to_contain_text("'corner'")
    assert view.root.locator(".sw-code").text_content() == notebook.evaluate("e.to_code()")

    notebook.execute("e.to_html('segments.html')")
    page.goto((notebook.server.root / "segments.html").as_uri())
    notebook.execute("profile = e.segments.profile(datasets.penguins().table)")
    names, sizes = notebook.evaluate("e.segments.names, profile.loc['size'].to_numpy(int)[:-1]")
    assert (names[0], names[-1]) == (MARKUP, "corner")
    expect(page.locator(".sw-segments td:nth-child(1)")).to_have_text(names)
    expect(page.locator(".sw-segments td:nth-child(2)")).to_have_text(list(map(str, sizes)))
    expect(page.locator(".sw-profile")).to_contain_text("body_mass_g")


def test_a_target_is_scored_rows_are_found_and_every_tab_fits(notebook):
    view = View.open(notebook, f"{BIRDS}, target='sex'")
    accuracy = notebook.evaluate("e.held_out_score().loc['accuracy', 'map']")
    expect(view.panel("target")).to_contain_text(f"{accuracy:.1%}")
    expect(view.panel("map")).to_contain_text("probability of sex = female")

    enter(view.root.get_by_placeholder("Find a row"), "bird 200")
    notebook.wait_for("e.selected_nodes == [e.som.labels_[200]]")
    notebook.execute("e.select(label='male')")
    view.root.get_by_placeholder("Find a row").fill("")
    view.button("sort").get_by_text("bill_length_mm").click()
    ordered = "e.selected_rows.sort_values('bill_length_mm', kind='stable').index.tolist()"
    names = notebook.evaluate(ordered)
    expect(view.button("locate")).to_have_text(names[:10])
    with view.page.expect_download() as download:
        view.button("csv").click()
    assert pd.read_csv(download.value.path()).iloc[:, 0].tolist() == names

    notebook.set_viewport(780, 1500)
    too_wide = "(tab) => tab.scrollWidth > tab.clientWidth + 1"
    # An answer from Python replaces the cells, so a cell is found and measured in one step.
    has_room = """(tab) => !tab.querySelector(".sw-stale")
        && tab.querySelector("td")?.getBoundingClientRect().width > 70"""
    for name in ("target", "columns", "segments", "rows"):
        view.button(name).click()
        view.page.wait_for_function(has_room, arg=view.panel(name).element_handle())
        assert not view.panel(name).evaluate(too_wide)
