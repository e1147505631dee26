"""The domain files of the bundled tasks."""
