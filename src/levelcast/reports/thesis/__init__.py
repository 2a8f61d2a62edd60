"""thesis.html: the tables and figures of Eisen's thesis, with ours beside his."""
