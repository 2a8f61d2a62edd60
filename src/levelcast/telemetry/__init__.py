"""Reading, checking and splitting players' data."""
