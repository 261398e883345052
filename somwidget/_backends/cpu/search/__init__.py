"""The search for best matching units, and the bounds that shorten it."""
