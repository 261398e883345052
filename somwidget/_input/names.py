"""Reading a column's name as words."""

import re


def words(name: str) -> str:
    """Return the words of `name` in lower case, with a space between them.

    >>> words("PassengerId"), words("SK_ID_CURR"), words("Unnamed: 0")
    ('passenger id', 'sk id curr', 'unnamed 0')
    """
    spaced = re.sub(r"(?<=[a-z]{2})(?=[A-Z])", " ", name)
    return " ".join(re.findall(r"[^\W_]+", spaced.lower()))
