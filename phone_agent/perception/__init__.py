"""What is on a screen: its text, sums, controls and dialogs. Nothing here reaches a phone."""
