"""Has suites and variants checked, pinned and built by Jobs."""
