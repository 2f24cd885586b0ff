"""Predictors, graph export and runtimes. A warm CPU prediction imports no torch."""
