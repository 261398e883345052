"""The explorer's state and behaviour. Nothing here knows of widgets or of the browser."""
