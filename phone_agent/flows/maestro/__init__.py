"""Reads files in Maestro's form as plain data in ours. The one runner does the rest."""
