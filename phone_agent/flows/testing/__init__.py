"""Flows and the `phone` fixture as pytest tests."""
