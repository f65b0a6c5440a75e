"""What every package shares: errors, argument checks, vocabulary, tables and compilation."""

import time

IMPORTED_AT = time.time()  # a source file changed since then may differ from the code that this process runs
