"""Text and pictures: one module a command, each with `text` and perhaps `dot`."""
