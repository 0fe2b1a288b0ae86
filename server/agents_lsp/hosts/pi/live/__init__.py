"""`--live`: running the user's Pi with its extensions, and what becomes of its answer."""
