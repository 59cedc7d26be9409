"""The debuggers. They hold no Objective-C knowledge."""
