"""The binding of a controller to Jupyter: traits, child widgets and cell outputs."""
