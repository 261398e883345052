"""VS Code's real widget manager, module loader and output container, without the editor."""

import sys
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import urlsplit

from tests.browser.harness import KernelError
from tests.installing import read_from_npm

NBEXTENSIONS = Path(sys.prefix) / "share" / "jupyter" / "nbextensions"
# Fetched alone: as dependencies in package.json they would bring most of JupyterLab along.
SCRIPTS = {
    "@vscode/jupyter-ipywidgets8@1.0.9": "package/dist/ipywidgets.js",
    "requirejs@2.3.8": "package/require.js",
}


def fetch_scripts(folder):
    """Put the scripts that VS Code loads into `folder`, unless they are there."""
    for package, member in SCRIPTS.items():
        target = folder / Path(member).name
        if not target.exists():
            target.write_bytes(read_from_npm(package, member))
    return folder


class Webview:
    """A frame that covers the notebook's page and shows widgets as VS Code does."""

    def __init__(self, frame):
        self.frame = frame

    def run(self, source):
        """Run a cell and return the locator of the last widget output."""
        reply = self.frame.evaluate("(code) => window.notebook.run(code)", source)
        if reply["status"] == "error":
            raise KernelError(reply)
        return self.frame.locator(".cell-output-ipywidget-background").last

    def set_theme(self, theme):
        self.frame.evaluate(
            "(kind) => { document.body.className = document.body.dataset.vscodeThemeKind = kind; }",
            f"vscode-{theme}",
        )

    def disconnect(self):
        self.frame.evaluate("window.notebook.disconnect()")


@contextmanager
def open_webview(notebook, kernel_model, scripts, *, buffers="DataView", missing=()):
    """Connect a new webview to a kernel. The `missing` modules cannot be loaded."""

    def serve(route):
        name = urlsplit(route.request.url).path.removeprefix("/vscode/")
        if not name.startswith("nbextensions/"):
            folder = Path(__file__).parent if name.startswith("webview") else scripts
            route.fulfill(path=folder / name)
        elif name.split("/")[1] in missing:
            route.fulfill(status=404)
        else:
            route.fulfill(path=NBEXTENSIONS.parent / name)

    page = notebook.page
    page.route("**/vscode/**", serve)
    notebook.script(
        """const frame = Object.assign(document.createElement("iframe"), arg);
        frame.style = "position:fixed; inset:0; width:100%; height:100%; border:0; z-index:99999";
        await new Promise((done) => { frame.onload = done; document.body.append(frame); });""",
        {"name": "vscode", "src": "/vscode/webview.html"},
    )
    frame = page.frame("vscode")
    webview = Webview(frame)
    webview.set_theme("light")
    frame.evaluate(
        """async ([model, options]) => {
          const { kernels } = parent.jupyterapp.serviceManager;
          const kernel = kernels.connectTo({ model, handleComms: true });
          kernel.commsOverSubshells = "disabled";
          await kernel.info;
          window.notebook = (await import("/vscode/webview.js")).connect(kernel, options);
        }""",
        [kernel_model, {"buffers": buffers}],
    )
    try:
        yield webview
    finally:
        webview.disconnect()
        frame.frame_element().evaluate("(frame) => frame.remove()")
        page.unroute("**/vscode/**")
