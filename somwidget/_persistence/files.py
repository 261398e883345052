"""A JSON document on disk, within limits and never half written."""

import json
import os
import secrets
import shutil
import stat
from collections.abc import Iterable
from pathlib import Path
from typing import Any

FORMAT = "somwidget"
# Room for the largest map that can be trained, with its means, start and class probabilities.
MAX_FILE_BYTES = 8_000_000_000
# Parsed, a JSON value takes up to 25 times its size on disk, so bytes alone bound nothing.
MAX_JSON_VALUES = 20_000_000


def read_document(path: Path) -> Any:
    """Return the parsed content of a file that is within the limits."""
    status = path.stat()
    if not stat.S_ISREG(status.st_mode):
        raise ValueError("it is a folder or a device, not a file.")
    refuse_size(status.st_size)
    content = path.read_bytes()
    _refuse_value_count(content)
    try:
        return json.loads(content)
    except RecursionError:
        raise ValueError("it is nested too deeply to be a model.") from None
    except UnicodeDecodeError:
        raise ValueError("it is not JSON text in UTF-8. Models are never pickled.") from None
    except json.JSONDecodeError as error:
        if not error.doc.strip():
            raise ValueError("it is empty.") from None
        cause = "cut short or damaged" if error.doc.lstrip()[0] == "{" else "not JSON"
        raise ValueError(f"it is {cause} ({error}).") from None


def write_document(document: dict[str, Any], path: Path) -> None:
    """Replace the file in one step, with one top-level field to a line."""
    pieces = [b"{"]
    for name, value in document.items():
        text = json.dumps(value, allow_nan=False, separators=(",", ":"))
        pieces += [f"{',' * (len(pieces) > 1)}\n{json.dumps(name)}: ".encode(), text.encode()]
    pieces.append(b"\n}\n")
    refuse_size(sum(map(len, pieces)))
    _refuse_value_count(*pieces)
    write_atomically(pieces, path)


def write_atomically(pieces: Iterable[bytes], path: Path) -> None:
    """Replace the file in one step. If anything fails, what was there stays."""
    target = Path(os.path.realpath(path))  # write through a link, not over it
    if target.exists() and not target.is_file():
        raise ValueError("it is a folder or a device. Give the name of a file.")
    draft = target.with_name(f".somwidget-{secrets.token_hex(8)}.tmp")
    try:
        with draft.open("xb") as file:
            if target.exists():
                shutil.copymode(target, draft)
            file.writelines(pieces)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(target)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from error
    finally:
        draft.unlink(missing_ok=True)


def refuse_size(n_bytes: int) -> None:
    """Raise if a file of this size would be past the limit."""
    if n_bytes > MAX_FILE_BYTES:
        raise ValueError(
            f"its {n_bytes:,} bytes are past the limit of {MAX_FILE_BYTES:,} for a model file."
        )


def _refuse_value_count(*pieces: bytes) -> None:
    if sum(piece.count(mark) for piece in pieces for mark in (b",", b"[", b"{")) > MAX_JSON_VALUES:
        raise ValueError(f"it is past the limit of {MAX_JSON_VALUES:,} JSON values.")
