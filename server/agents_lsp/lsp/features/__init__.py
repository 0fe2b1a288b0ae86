"""One module a feature. Each has `register(server)`, and most start from `view.view_of`."""
