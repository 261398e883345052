"""What `SOMClassifier` and `SOMRegressor` share: from a target to a model on each node."""
