"""adapt.html: what adapting three games to their players did, with a section for each."""
