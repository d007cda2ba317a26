"""Private. One folder for each framework, imported only when it is named."""
