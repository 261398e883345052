"""What must hold for an explorer in every host."""

import io

import numpy as np
from PIL import Image
from playwright.sync_api import expect

from tests.browser import view
from tests.browser.harness.chromium import TIMEOUT_MS

SHOW = "import probe; explorer = probe.explore(); explorer.show()"
LAST_EPOCH = 10  # of `probe.explore`
_FITS = """async (slot, timeout) => {
  const fits = () => {
    const outer = slot.getBoundingClientRect();
    const inner = slot.querySelector("canvas, img")?.getBoundingClientRect() ?? {};
    const sides = ["left", "top", "right", "bottom"];
    return sides.every((side) => Math.abs(outer[side] - inner[side]) < 2);
  };
  const deadline = Date.now() + timeout;
  while (!fits() && Date.now() < deadline) await new Promise(requestAnimationFrame);
  return fits();
}"""
_LOWEST_CONTRAST = """(root) => {
  const channels = (color) => color.match(/[\\d.]+/g).map(Number);
  const luminance = (color) => {
    const linear = channels(color).map((value) => ((value / 255 + 0.055) / 1.055) ** 2.4);
    return 0.2126 * linear[0] + 0.7152 * linear[1] + 0.0722 * linear[2] + 0.05;
  };
  const behind = (element) => {
    const color = getComputedStyle(element).backgroundColor;
    return (channels(color)[3] ?? 1) > 0.5 ? color : behind(element.parentElement);
  };
  const hasText = (element) =>
    [...element.childNodes].some((node) => node.nodeType === Node.TEXT_NODE && node.data.trim());
  const contrasts = [...root.querySelectorAll("*")]
    .filter((element) => hasText(element) && element.checkVisibility() && !element.disabled)
    .map((element) => {
      const { color, fill } = getComputedStyle(element);
      const ink = element instanceof SVGElement ? fill : color;
      const ratio = luminance(ink) / luminance(behind(element));
      return Math.max(ratio, 1 / ratio);
    });
  return contrasts.length ? Math.min(...contrasts) : 0;
}"""


class View(view.View):
    """The explorer inside `container`, a locator or a page."""

    def __init__(self, container):
        super().__init__(container.locator(".somwidget"))
        self.timeline = self.root.locator("input[data-control=epoch]")

    def expect(self, **attributes):
        """Wait for the root's data attributes to have these values."""
        for name, value in attributes.items():
            expect(self.root).to_have_attribute(f"data-{name}", str(value))

    def seek(self, epoch):
        self.root.scroll_into_view_if_needed()
        self.timeline.fill(str(epoch))
        self.expect(epoch=epoch, playing="false")

    def finish(self):
        """Wait for the fit, and go to its last epoch without waiting for playback."""
        self.expect(state="done")
        self.root.scroll_into_view_if_needed()
        expect(self.timeline).to_have_attribute("max", str(LAST_EPOCH))
        self.seek(LAST_EPOCH)

    def move_slider(self, name):
        """Move a slider one place to the right, and wait for the run that this starts."""
        before = self.run
        self.slider(name).press("ArrowRight")
        expect(self.root).not_to_have_attribute("data-run", before)

    def expect_children(self, *, sliders=True):
        """The ipywidgets sliders, the pythreejs scene and the bqplot chart are all drawn."""
        expect(self.slider("metric")).to_be_visible()
        slot = self.panel("scene").locator(".sw-slot")
        expect(slot.locator("canvas, img")).to_be_visible()
        expect(self.panel("convergence").locator("path.line[d*=L]").first).to_be_attached()
        stand_ins = self.root if sliders else self.root.locator(".sw-panels")
        expect(stand_ins.locator(".sw-stand-in")).to_have_count(0)
        # Our highlights are drawn over the scene, so it must lie exactly in its slot.
        assert slot.evaluate(_FITS, TIMEOUT_MS), "The 3D scene does not fill its slot"

    def expect_stand_ins(self):
        """Plain sliders, a chart and a 3D scene that turns are there in place of the children."""
        expect(self.control("metric").locator("input[type=range]")).to_be_visible()
        expect(self.panel("convergence").locator("polyline").first).to_be_attached()
        expect(self.panel("scene").locator("canvas.sw-stand-in")).to_be_visible()
        before = self.expect_scene()
        self.drag("scene", (0.5, 0.5), (0.6, 0.55))
        assert self.expect_scene() != before

    def expect_scene(self):
        """The 3D scene shows a coloured surface. Returns its pixels."""
        self.painted()
        image = Image.open(io.BytesIO(self.panel("scene").locator(".sw-slot").screenshot()))
        saturation = np.asarray(image.convert("RGB").convert("HSV"))[..., 1]
        assert (saturation > 100).mean() > 0.01, "The 3D scene is blank"
        return image.tobytes()

    def expect_replay(self, last=LAST_EPOCH):
        """Every epoch up to `last` is there, and each looks different."""
        pictures = set()
        for epoch in range(last + 1):
            self.seek(epoch)
            pictures.add(self.picture("grid"))
        assert len(pictures) == last + 1, "Some epochs look the same"

    def expect_rotation(self):
        self.root.scroll_into_view_if_needed()
        before = self.picture("grid")
        self.drag("grid", (0.5, 0.5), (0.7, 0.6))
        self.root.page.mouse.move(0, 0)
        self.expect_repaint("grid", before)

    def lowest_text_contrast(self):
        """Return the WCAG contrast of the least readable text, children included."""
        return self.root.evaluate(_LOWEST_CONTRAST)

    def brightness(self, container):
        """Return the brightness, from 0 to 1, of the brightest edge of `container`."""
        pixels = np.asarray(Image.open(io.BytesIO(container.screenshot())).convert("L")) / 255
        return max(pixels[1].mean(), pixels[:, 1].mean(), pixels[:, -2].mean())
