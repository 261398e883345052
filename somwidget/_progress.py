"""The progress bar. Import it only when one is due, since in a notebook it loads ipywidgets."""

from tqdm.auto import tqdm


class ProgressBar(tqdm):  # type: ignore[type-arg]
    """tqdm's bar without its monitoring thread, whose absence it would warn of in Pyodide."""

    monitor_interval = 0
