"""One of Open-AutoGLM's modules. `phone_agent.compat.names` gives it its names."""
