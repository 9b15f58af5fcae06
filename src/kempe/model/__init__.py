"""The data types: graphs, problems and results."""
