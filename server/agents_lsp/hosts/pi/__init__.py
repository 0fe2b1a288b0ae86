"""Pi, with the ref expansion that an extension adds to it."""
