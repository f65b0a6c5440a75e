def direct_rows(report):
    """The rows that go through no reference."""
    return [row for row in report.rows if row.reference is None]
