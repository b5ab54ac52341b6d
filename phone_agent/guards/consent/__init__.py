"""The gate: nothing pays, orders or deletes without a person's yes."""
