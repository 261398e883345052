"""A private Jupyter server that neither reads nor changes the user's settings."""

import json
import os
import secrets
import socket
import subprocess
import sys
import tempfile
import time
import urllib.request
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import nbformat

START_TIMEOUT_S = 120
_SERVER = [
    "--ServerApp.ip=127.0.0.1",
    "--ServerApp.port={port}",
    "--ServerApp.port_retries=0",
    "--ServerApp.allow_root=True",
    "--ServerApp.jpserver_extensions=jupyter_lsp=False",
    "--expose-app-in-browser",
]
_ARGUMENTS = {
    "lab": ["jupyterlab", *_SERVER, "--LabApp.extension_manager=readonly"],
    "notebook": ["notebook", *_SERVER],
    "classic": ["notebook", "--ip=127.0.0.1", "--port={port}", "--allow-root"],
    "voila": ["voila", "--Voila.ip=127.0.0.1", "--port={port}", "--token={token}"],
}
_ROUTES = {
    "lab": "lab/workspaces/{stem}/tree",
    "notebook": "notebooks",
    "classic": "notebooks",
    "voila": "voila/render",
}
_KERNEL = {"name": "python3", "display_name": "Python 3", "language": "python"}


@dataclass(frozen=True)
class Server:
    """A running server. `root` is its notebooks' folder and its kernels' working directory."""

    app: str
    url: str
    token: str
    home: Path

    @property
    def root(self):
        return self.home / "root"

    def add_notebook(self, *sources):
        """Write a new notebook with these code cells and return its address."""
        stem = f"n{len(list(self.root.glob('*.ipynb')))}"
        cells = [nbformat.v4.new_code_cell(source) for source in sources]
        notebook = nbformat.v4.new_notebook(cells=cells, metadata={"kernelspec": _KERNEL})
        nbformat.write(notebook, self.root / f"{stem}.ipynb")
        return f"{self.url}/{_ROUTES[self.app].format(stem=stem)}/{stem}.ipynb?token={self.token}"

    def configure(self, plugin, **settings):
        """Set a front-end plugin's settings, for pages that load from now on."""
        package, name = plugin.split(":")
        path = self.home / "settings" / package / f"{name}.jupyterlab-settings"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(json.dumps(settings), "utf-8")

    def use_subshells(self, enabled):
        """Choose whether widget messages are handled beside the running cell or behind it."""
        self.configure(
            "@jupyterlab/apputils-extension:kernels-settings",
            commsOverSubshells="perCommTarget" if enabled else "disabled",
        )

    def log(self):
        """Return what the server and its kernels have printed."""
        return (self.home / "server.log").read_text("utf-8", "replace")


@contextmanager
def jupyter_server(app="lab", *, subshells=False, env=None, python=sys.executable):
    """Run "lab", "notebook", "classic" or "voila" on 127.0.0.1; `env` reaches the kernels too."""
    with tempfile.TemporaryDirectory(prefix="jupyter-", ignore_cleanup_errors=True) as folder:
        port = free_port()
        server = Server(app, f"http://127.0.0.1:{port}", secrets.token_hex(16), Path(folder))
        server.root.mkdir()
        server.use_subshells(subshells)
        server.configure(
            "@jupyterlab/apputils-extension:notification",
            fetchNews="false",
            checkForUpdates=False,
            doNotDisturbMode=True,
        )
        # An autosave in the middle of a test can raise a dialog over the page.
        server.configure("@jupyterlab/docmanager-extension:plugin", autosave=False)
        arguments = [argument.format(port=port, token=server.token) for argument in _ARGUMENTS[app]]
        command = [python, "-m", *arguments, "--no-browser"]
        route = "voila/tree" if app == "voila" else "api/status"
        with serving(
            command,
            f"{server.url}/{route}?token={server.token}",
            server.home / "server.log",
            cwd=server.root,
            env=_environment(server) | (env or {}),
        ):
            yield server


@contextmanager
def serving(command, url, log, **options):
    """Run a server from when it answers at `url` until the block ends."""
    with log.open("wb") as output:
        process = subprocess.Popen(
            command, stdin=subprocess.DEVNULL, stdout=output, stderr=output, **options
        )
    try:
        if not _comes_up(url, process):
            raise RuntimeError(f"{command} did not start:\n{log.read_text('utf-8', 'replace')}")
        yield
    finally:
        process.terminate()
        try:
            process.wait(20)
        except subprocess.TimeoutExpired:
            process.kill()
            process.wait()


def _environment(server):
    folders = {
        "IPYTHONDIR": "ipython",
        "JUPYTER_CONFIG_DIR": "config",
        "JUPYTER_DATA_DIR": "data",
        "JUPYTER_RUNTIME_DIR": "runtime",
        "JUPYTERLAB_SETTINGS_DIR": "settings",
        "JUPYTERLAB_WORKSPACES_DIR": "workspaces",
    }
    # The tests' own matplotlib backend would stop figures from showing in cells.
    inherited = {name: value for name, value in os.environ.items() if name != "MPLBACKEND"}
    private = {name: str(server.home / folder) for name, folder in folders.items()}
    return inherited | private | {"JUPYTER_TOKEN": server.token}


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def _comes_up(url, process):
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    deadline = time.monotonic() + START_TIMEOUT_S
    while process.poll() is None and time.monotonic() < deadline:
        try:
            direct.open(url, timeout=30).close()
        except OSError:
            time.sleep(0.2)
        else:
            return True
    return False
