"""Each kind of source brings its files into a local folder."""
