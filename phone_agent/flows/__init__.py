"""Flows: tasks written down as steps. pytest imports this package, so it imports nothing."""


def is_flow_file(name: str) -> bool:
    """Whether a file is named as a flow. It stands here, as the pytest plugin must load no more."""
    return name.lower().endswith((".flow.yaml", ".flow.yml"))
