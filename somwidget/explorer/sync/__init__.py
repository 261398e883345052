"""The messages between a controller and the browser, over any transport."""
