"""The parts of scripts/mobilegym.py. docs/mobilegym.md says how to use it."""
