"""Runs a flow's steps on a phone."""
