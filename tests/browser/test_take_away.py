"""Code, pictures and the exported page. Users' text stays text in all of them."""

import numpy as np
from PIL import Image
from playwright.sync_api import expect

from somwidget import SOMExplorer, datasets
from tests.browser.view import View

BOLD, SCRIPT = "<b>x</b>", "</script><img src=x onerror=alert(1)>"
HOSTILE = f"""pd.DataFrame(np.sin(np.arange(180)).reshape(90, 2), columns={[BOLD, SCRIPT]!r})
    .assign(kind={[BOLD, SCRIPT]!r} * 45).set_axis([{BOLD!r}] * 90), "kind", epochs=3"""
# A picture is laid out in the view for a moment, before it is turned into pixels.
NOTE_PICTURES = """(root) => new MutationObserver(([{ addedNodes: [sheet] }]) => {
  const width = ({ src }) => new DataView(
    Uint8Array.from(atob(src.slice(22, 62)), (c) => c.charCodeAt(0)).buffer).getUint32(16);
  window.lastPicture = {
    text: sheet.textContent,
    controls: sheet.querySelectorAll("input, select, button:not([data-action=legend])").length,
    widths: [...sheet.querySelectorAll("img")].map(width),
  };
}).observe(root, { childList: true })"""


def expect_text_only(view):
    view.page.mouse.move(*view.at("map", 0.5, 0.5))
    expect(view.panel("map").locator(".sw-tooltip")).to_contain_text(SCRIPT)
    expect(view.button("legend", "grid")).to_have_text([SCRIPT, BOLD])
    expect(view.panel("selection")).to_contain_text(SCRIPT)
    expect(view.root.locator('img[src="x"], b:text-is("x")')).to_have_count(0)


def test_markup_stays_text_and_the_copied_code_runs(notebook, page):
    view = View.open(notebook, f"{HOSTILE}, selected_nodes=[0, 1, 2]")
    for action in ("details", "code", "rows"):
        view.button(action).click()
    expect(view.root.locator(".sw-rows td").first).to_have_text(BOLD)
    view.button("columns").click()
    expect(view.panel("columns").locator("td label")).to_have_text([BOLD, SCRIPT, "kind"])
    view.button("overview").click()
    notebook.page.context.grant_permissions(["clipboard-read", "clipboard-write"])
    view.button("copy").click()
    expect(view.button("copy")).to_have_text("Copied")
    assert view.page.evaluate("navigator.clipboard.readText()") == notebook.evaluate("e.to_code()")
    view.canvas("map").scroll_into_view_if_needed()
    expect_text_only(view)

    notebook.execute("e.to_html('hostile.html')")
    page.goto((notebook.server.root / "hostile.html").as_uri())
    exported = View(page.locator(".somwidget"))
    exported.settle()
    expect_text_only(exported)


def test_every_panel_saves_as_a_picture(notebook):
    view = View.open(notebook, "'penguins', epochs=5, selected_nodes=[0, 1, 2], layer='labels'")
    view.webgl().wait_for()
    view.panel("selection").locator(".bqplot rect.bar").first.wait_for()
    view.root.evaluate(NOTE_PICTURES)
    before = view.picture("map")
    for name in ("grid", "scene", "map", "convergence", "selection"):
        with view.page.expect_download() as download:
            view.button("save", name).click()
        assert download.value.suggested_filename == f"som-{name}.png"
        picture = np.asarray(Image.open(download.value.path()).convert("RGB"))
        assert picture.shape[1] >= 1590
        # Titles and borders are grey; only the data has colour.
        assert (np.ptp(picture[80:], axis=2) > 40).mean() > 0.003
        sheet = view.page.evaluate("window.lastPicture")
        assert (sheet["controls"], "drag" in sheet["text"]) == (0, False)
        if name in ("grid", "scene", "map"):
            assert "AdelieChinstrapGentoo" in sheet["text"]
            assert min(sheet["widths"]) > 0.98 * picture.shape[1]  # drawn anew, not stretched
    assert view.picture("map") == before


def test_the_static_picture_is_saved_but_hidden_while_the_widget_shows(notebook):
    View.open(notebook, "'ring', epochs=2")
    picture = notebook.output(0).get_by_alt_text("The trained map")
    picture.wait_for(state="attached")
    expect(picture).to_be_hidden()
    outputs = notebook.script("return panel.content.widgets[0].model.toJSON().outputs;")
    assert outputs[1]["data"]["image/png"].startswith("iVBORw0KGgo")


def test_the_exported_page_works_offline(page, tmp_path):
    explorer = SOMExplorer(datasets.penguins(), epochs=12)
    explorer.to_html(tmp_path / "map.html")
    explorer.select(label="Gentoo")
    gentoos = len(explorer.selected_rows)
    explorer.close()
    page.goto((tmp_path / "map.html").as_uri())
    view = View(page.locator(".somwidget"))
    view.settle()
    view.expect_epoch(12)
    expect(view.panel("convergence").locator("polyline[points*=',']")).to_have_count(4)

    for act, panels in [
        (lambda: view.control("epoch").fill("2"), ["grid", "map"]),
        (lambda: view.drag("grid", (0.4, 0.4), (0.6, 0.5)), ["grid"]),
        (lambda: view.control("layer").select_option("planes"), ["map"]),
        (lambda: view.control("layer").select_option("clusters"), ["map"]),
        (lambda: view.control("n_clusters").fill("7"), ["grid", "map"]),
        (lambda: view.control("layer").select_option("body_mass_g"), ["map"]),
        (lambda: view.page.mouse.click(*view.at("map", 0.5, 0.5)), ["grid", "map"]),
    ]:
        before = [view.picture(panel) for panel in panels]
        act()
        for panel, picture in zip(panels, before, strict=True):
            view.expect_repaint(panel, picture)
        expect(view.panel("map")).not_to_contain_text("kernel")

    view.control("speed").select_option("4")
    view.button("play").click()
    view.expect_epoch(12)
    view.button("legend").get_by_text("Gentoo").first.click()
    expect(view.panel("selection")).to_contain_text(f"Selection: {gentoos} rows")
    expect(view.panel("selection")).to_contain_text("flipper_length_mm")
