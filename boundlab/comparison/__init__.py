"""`compare`: bounds side by side, on the same terms."""
