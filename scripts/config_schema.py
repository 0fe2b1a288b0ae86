"""Print the JSON Schema of `.agents-lsp.toml`, for editors."""

import json

from agents_lsp.workspace.config_schema import SCHEMA

# Draft 7 is the one that every TOML editor reads.
HEADER = {"$schema": "http://json-schema.org/draft-07/schema#", "title": ".agents-lsp.toml"}

if __name__ == "__main__":
    print(json.dumps(HEADER | SCHEMA, indent=2))
