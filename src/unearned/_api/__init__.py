"""Private. What `import unearned` offers, and the wiring that it shares with the command line."""
