"""The library's entry points, which the package root exports."""
