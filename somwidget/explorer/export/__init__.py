"""A finished map outside the notebook: as an HTML page, and as a picture."""
