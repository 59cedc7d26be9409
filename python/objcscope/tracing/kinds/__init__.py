"""One module for each kind of event. `tracing.kind` says what it must have."""
