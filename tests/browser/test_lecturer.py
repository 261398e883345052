"""The gallery, step mode and side-by-side runs."""

from playwright.sync_api import expect

from tests.browser.view import View


def test_the_gallery_opens_data_sets_and_lessons(notebook):
    view = View.open(notebook, "")
    for name, words, init in [("too_few_epochs", "Two epochs", "random"), ("torus", "", "pca")]:
        run, card = view.run, view.root.locator(f'[data-example="{name}"]')
        card.click()
        expect(card).to_have_attribute("aria-pressed", "true")
        expect(view.root).not_to_have_attribute("data-run", run)
        expect(view.root.locator(".sw-hint")).to_contain_text(words)
        expect(view.control("init")).to_contain_text(init)
    assert notebook.evaluate("e.som.n_features_in_") == 3


def test_step_mode_shows_the_tutorial_by_its_numbers(notebook):
    view = View.open(
        notebook,
        """[[1, 1, 0, 0], [0, 0, 0, 1], [1, 0, 0, 0], [0, 0, 1, 1]],
        init=np.array([[[0.2, 0.6, 0.5, 0.9], [0.8, 0.4, 0.7, 0.3]]]),
        sigma=0, learning_rate=(0.5, 0.5), epochs=3, shuffle=False, scaling="none" """,
    )
    panel, before = view.panel("step"), view.picture("map")
    view.button("step").click()
    expect(panel).to_contain_text("Row 0 goes to node 1")
    expect(panel).to_contain_text("1 of 2 nodes move")
    expect(panel.locator("tbody td:last-child")).to_have_text(["0.9", "0.7", "0.35", "0.15"])
    assert view.picture("map") != before
    view.button("step").click()
    expect(panel.locator("tbody td:last-child")).to_have_text(["0.1", "0.3", "0.25", "0.95"])
    assert notebook.evaluate("e.step().row") == 2
    expect(view.root.locator(".sw-epoch")).to_have_text("epoch 1, row 3 of 4")

    view.control("speed").select_option("4")
    view.button("run-steps").click()
    view.expect_epoch(1)
    view.button("leave-steps").click()
    expect(panel).to_be_hidden()
    expect(view.panel("selection")).to_be_visible()


def test_a_pinned_run_stays_beside_the_next_on_one_timeline(notebook):
    view = View.open(notebook, "'ring', epochs=8")
    view.button("pin").click()
    expect(view.panel("pinned-map")).to_be_visible()
    run, pinned = view.run, view.picture("pinned-grid")
    notebook.execute("e.topology, e.epochs = 'square', 4; e.epoch = 4")
    view.settle(run)
    expect(view.panel("pinned-grid")).to_contain_text("Pinned: topology hex, epochs 8")
    expect(view.panel("grid")).to_contain_text("Current: topology square, epochs 4")
    expect(view.panel("convergence").locator(".bqplot path.line[d]")).to_have_count(8)
    assert view.picture("pinned-grid") != pinned
    view.control("epoch").fill("8")
    assert view.picture("pinned-grid") == pinned
    view.button("pin").click()
    expect(view.panel("pinned-map")).to_be_hidden()
