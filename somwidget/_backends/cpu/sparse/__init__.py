"""The search and the batch update for sparse rows."""
