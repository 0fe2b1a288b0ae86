"""The output formats of `check`. Each module has `write(results, stream)`."""
