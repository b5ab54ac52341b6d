"""Do a task once with a model, then repeat it without one."""
