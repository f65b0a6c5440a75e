"""One module for each kind of result. `dispatch` lists them."""
