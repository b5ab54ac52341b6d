"""Open-AutoGLM's Python names, as a thin layer. `names.py` says where each one is offered."""
