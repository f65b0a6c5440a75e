"""Shared words: the input error, argument checks, targets and hypotheses."""

import time

IMPORTED_AT = time.time()  # a source file changed since then may differ from the code that this process runs
