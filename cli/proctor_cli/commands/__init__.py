"""One module for each command, holding a function of the same name.

Every module is loaded on every start, so each imports only typer at its top and the rest inside its function.
"""
