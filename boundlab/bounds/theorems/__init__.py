"""The built-in bounds, by family. The folder above holds the machinery that states them."""
