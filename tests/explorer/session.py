"""A controller and its connection, driven as the browser would, without Jupyter or threads."""

from somwidget.explorer.controller.controller import Controller
from somwidget.explorer.controller.opening import read_arguments
from somwidget.explorer.sync.connection import Connection
from tests.explorer.conftest import unpack


class Session:
    def __init__(self, *arguments, **keywords):
        opening = read_arguments(*arguments, **{"epochs": 5} | keywords)
        self.open(opening)

    @classmethod
    def of_fitted(cls, *arguments, **keywords):
        session = cls.__new__(cls)
        session.open(read_arguments(*arguments, **keywords))
        return session

    def open(self, opening):
        self.controller, self.messages = Controller(opening, threaded=False), []
        self.connection = Connection(
            self.controller,
            lambda packet: self.messages.extend(unpack(packet["messages"], packet["buffer"])),
        )
        self.controller.start()

    @property
    def som(self):
        return self.controller.wait()[0].som

    @property
    def segments(self):
        return self.controller.segments()

    def send(self, kind, **fields):
        """Send a command, and return the text of its refusal, or ""."""
        self.messages.clear()
        self.connection.receive({"type": kind, **fields})
        return " ".join(one["text"] for one in self.messages if one["type"] == "notice")

    def edit(self, action, *arguments):
        return self.send("edit_segments", action=action, arguments=list(arguments))

    def ask(self, kind, **fields):
        state, k = self.controller.state, self.controller.get("n_clusters")
        self.send("ask", question={"kind": kind, "run": state.run.id, "k": k, **fields})
        assert not self.messages[-1]["error"], self.messages[-1]["error"]
        return self.messages[-1]["value"]

    def download(self, file, **fields):
        self.send("download", token="t", file=file, **fields)
        assert not self.messages[-1]["error"], self.messages[-1]["error"]
        return self.messages[-1]["bytes"].tobytes()

    def run_code(self, data, **names):
        names["data"] = data
        exec(self.controller.to_code(), names)
        return names
