"""Users' files, as tables and named arrays, and what each column or array is for."""
