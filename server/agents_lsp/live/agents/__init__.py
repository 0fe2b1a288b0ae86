"""How each agent is started against the stand-in, and kept from running anything of the project."""
