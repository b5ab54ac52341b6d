"""Remembered routes: each successful run leaves one, and a task that comes again follows it.

A run that follows none loads nothing of replay, so these modules import it where it is needed.
"""
