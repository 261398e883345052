"""What the settings mean when the rows are fields, images or sparse."""

from dataclasses import replace

from .._input import Source
from .settings import Settings


def settings_for_rows(settings: Settings, scaling: str, source: Source) -> Settings:
    """Return the settings for these rows; `scaling` is the parameter as it was given."""
    layout = source.schema.layout
    if not (source.is_sparse or (layout is not None and layout.shares_unit)):
        return settings
    if layout is not None and settings.metric.aligns and len(layout.long_axes) > 1:
        raise ValueError(
            f"metric={settings.metric.name!r} aligns signals along one dimension, but each row of "
            f"X has the shape {layout.describe()}. Choose one signal, or use another metric."
        )
    return replace(settings, scaling="none") if scaling == "auto" else settings
