"""What the settings mean when the rows are fields or images."""

from dataclasses import replace

from .._input.field_layout import FieldLayout
from .settings import Settings


def settings_for_fields(settings: Settings, scaling: str, layout: FieldLayout | None) -> Settings:
    """Return the settings for rows of this layout; `scaling` is the parameter as it was given."""
    if layout is None or not layout.shares_unit:
        return settings
    if settings.metric.aligns and len(layout.long_axes) > 1:
        raise ValueError(
            f"metric={settings.metric.name!r} aligns signals along one dimension, but each row of "
            f"X has the shape {layout.describe()}. Choose one signal, or use another metric."
        )
    return replace(settings, scaling="none") if scaling == "auto" else settings
