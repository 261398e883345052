"""From the user's columns to training space, and back."""
