"""Serves the phone to other agents over the Model Context Protocol."""
