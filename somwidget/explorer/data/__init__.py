"""The user's data as the explorer holds it: loaded, read by column, and sampled for drawing."""
