"""Users' files, as tables and named arrays, and what each column or array is for."""

from boundlab.pools.readers.arrays import read_arrays
from boundlab.pools.readers.classes import parse_labels
from boundlab.pools.readers.files import holds_arrays
from boundlab.pools.readers.masks import splits_in_arrays, splits_in_table
from boundlab.pools.readers.tables import Table, read_table

__all__ = ["Table", "holds_arrays", "parse_labels", "read_arrays", "read_table", "splits_in_arrays", "splits_in_table"]
