"""A job queue on a background thread, which does only the newest job of each kind."""

import atexit
import threading
import weakref
from collections.abc import Callable, Hashable
from typing import Any

_LINGER_SECONDS = 1.0
_EXIT_SECONDS = 5.0

_workers: "weakref.WeakSet[Worker]" = weakref.WeakSet()


class Worker:
    """Runs jobs one after another. Its thread exists only while there is something to do.

    Unless `threaded`, `submit` itself runs the jobs. `interrupt` asks a running job to end.
    """

    def __init__(
        self, name: str, threaded: bool, interrupt: Callable[[], object] = lambda: None
    ) -> None:
        self._name = f"somwidget-{name}"
        self._threaded = threaded
        self._is_running_inline = False
        self._interrupt = interrupt
        self._jobs: dict[Hashable, Callable[[], object]] = {}
        self._changed = threading.Condition()
        self._thread: threading.Thread | None = None
        self._closed = False
        _workers.add(self)

    def submit(self, job: Callable[[], object], kind: Hashable = None) -> None:
        """Queue `job`, in place of one of the same kind that has not begun."""
        with self._changed:
            if self._closed:
                return
            self._jobs[kind] = job
            self._changed.notify()
            if self._threaded and self._thread is None:
                self._start()
        if not self._threaded and not self._is_running_inline:
            self._run_inline()

    def close(self) -> None:
        """Drop the waiting jobs, ask the running one to end, and take no more."""
        with self._changed:
            self._closed = True
            self._jobs.clear()
            self._changed.notify()
        self._interrupt()

    def _start(self) -> None:
        thread = threading.Thread(target=self._work, name=self._name, daemon=True)
        try:
            thread.start()
        except RuntimeError as error:
            # Python refuses new threads while it exits, and nobody waits for the job then.
            if "shutdown" not in str(error):
                raise
        else:
            self._thread = thread

    def _run_inline(self) -> None:
        self._is_running_inline = True
        try:
            while self._jobs:
                self._jobs.pop(next(iter(self._jobs)))()
        finally:
            self._is_running_inline = False

    def _work(self) -> None:
        try:
            while self._do_next():
                pass
        finally:
            # A job that raised is reported by `threading`; the jobs behind it must still run.
            with self._changed:
                self._thread = None
                if self._jobs:
                    self._start()

    def _do_next(self) -> bool:
        with self._changed:
            self._changed.wait_for(lambda: self._jobs or self._closed, _LINGER_SECONDS)
            if not self._jobs:
                return False
            job = self._jobs.pop(next(iter(self._jobs)))
        job()
        return True


def weakly(method: Callable[..., Any]) -> Callable[..., None]:
    """Return a callback for a bound method that does not keep the method's object alive."""
    reference = weakref.WeakMethod(method)

    def call(*arguments: Any) -> None:
        if (alive := reference()) is not None:
            alive(*arguments)

    return call


@atexit.register
def _finish_all() -> None:
    """End the threads: one left inside a compiled kernel could outlive its arrays."""
    workers = list(_workers)
    for worker in workers:
        worker.close()
    for worker in workers:
        if (thread := worker._thread) is not None:
            thread.join(_EXIT_SECONDS)
