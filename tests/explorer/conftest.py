import time

import numpy as np
import pandas as pd
import pytest

from somwidget import SOMExplorer, datasets


@pytest.fixture
def explore():
    """Open explorers that are closed when the test ends."""
    opened = []

    def open_explorer(*arguments, **keywords):
        opened.append(SOMExplorer(*arguments, **keywords))
        return opened[-1]

    yield open_explorer
    for explorer in opened:
        explorer.close()


@pytest.fixture
def penguins():
    """The penguins with their species, on a shuffled index of text."""
    table = datasets.penguins().table.sample(frac=1, random_state=0)
    return table.set_axis(pd.Index([f"bird {k}" for k in table.index]))


@pytest.fixture
def rows():
    return np.random.default_rng(0).normal(size=(120, 6))


class Listener:
    """Stands in for the browser: reads an explorer's packets and sends it commands."""

    def __init__(self, explorer):
        self.explorer, self.packets = explorer, []
        explorer.send = lambda content, buffers: self.packets.append(
            unpack(content["messages"], buffers[0])
        )
        self.command(type="resend")

    def command(self, **command):
        self.explorer._handle_custom_msg(command, [])

    def messages(self, kind):
        return [m for packet in list(self.packets) for m in packet if m["type"] == kind]

    def wait(self, kind, **fields):
        deadline = time.monotonic() + 60
        while time.monotonic() < deadline:
            for message in reversed(self.messages(kind)):
                if all(message[key] == value for key, value in fields.items()):
                    return message
            time.sleep(0.005)
        raise TimeoutError(f"No {kind} message with {fields}")

    def frames(self):
        """Wait for the current run to end, and return its frames."""
        run = self.explorer._controller.state.run.id
        self.wait("status", run=run, state="done")
        found = []
        for message in self.messages("frames"):
            if message["run"] == run and not message.get("pinned"):
                found[message["first"] :] = message["frames"]
        return found

    def ask(self, kind, **fields):
        question = {"kind": kind, "run": self.explorer._controller.state.run.id, **fields}
        self.command(type="ask", question=question)
        answer = self.wait("answer", question=question)
        assert not answer["error"]
        return answer["value"]


def unpack(value, buffer):
    if isinstance(value, list):
        return [unpack(part, buffer) for part in value]
    if not isinstance(value, dict):
        return value
    if "$array" in value:
        return np.frombuffer(buffer[value["at"] : value["at"] + value["bytes"]], value["$array"])
    return {key: unpack(part, buffer) for key, part in value.items()}


@pytest.fixture
def listen():
    return Listener
