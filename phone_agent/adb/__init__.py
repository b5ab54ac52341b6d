"""The device layer: the only code that knows pixels and shell lines."""
