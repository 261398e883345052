"""Real measurements that ship with the package. tables/CREDITS.md names their sources."""

from importlib.resources import files
from typing import Any

import pandas as pd

from ._dataset import Dataset


def penguins() -> Dataset:
    """Return the 344 Palmer penguins, labelled by species.

    Two rows have no measurement. The year is a category, so that a map trains on the four body
    measurements alone. Data by Horst, Hill and Gorman, Palmer Station LTER; CC0.

    Returns
    -------
    Dataset
    """
    data = _read("penguins", dtype={"year": "category"})
    species = data.pop("species")
    about = "Bill, flipper and weight of 344 Antarctic penguins of three species."
    return Dataset("penguins", "Palmer penguins", about, data, species, "zscore")


def penguins_raw() -> Dataset:
    """Return the penguins as recorded, with identifiers, dates, comments and gaps.

    Data by Horst, Hill and Gorman, Palmer Station LTER; CC0.

    Returns
    -------
    Dataset
    """
    data = _read("penguins_raw", parse_dates=["Date Egg"])
    species = data.pop("Species")
    about = "The penguins' field records, with identifiers, dates, free text and gaps."
    return Dataset("penguins_raw", "Penguins, untidied", about, data, species, "zscore")


def elnino() -> Dataset:
    """Return monthly sea surface temperatures in °C, one row for each year from 1950 to 2010.

    Data by NOAA, for the region Niño 1+2; public domain.

    Returns
    -------
    Dataset
    """
    data = _read("elnino", index_col="YEAR").rename(columns=str.title).rename_axis("year")
    about = "Monthly sea temperatures off Peru and Ecuador, one row a year from 1950 to 2010."
    return Dataset("elnino", "El Niño", about, data, None, "none")


def _read(name: str, **options: Any) -> pd.DataFrame:
    with (files(__package__) / "tables" / f"{name}.csv").open("rb") as file:
        table: pd.DataFrame = pd.read_csv(file, **options)
    return table
