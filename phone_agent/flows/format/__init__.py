"""The flow file: its steps, how it is read and checked, and its JSON Schema."""
