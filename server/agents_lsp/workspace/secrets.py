"""Which paths hold credentials. Only names decide, so that no such file is ever opened."""

import os
import re

from agents_lsp.workspace.paths import is_within

# Matched against the path in lower case, with `/` before each segment.
_SECRET = re.compile(
    r"""/(?:
        \.(?:ssh|aws|gnupg|azure|kube|password-store)(?:/.*)?
      | \.config/(?:gcloud/.*|gh/hosts\.yml) | \.docker/config\.json | \.git/config
      | [^/]*\.env | \.env[._-][^/]* | \.envrc | \.dev\.vars
      | id_(?:rsa|dsa|ecdsa|ed25519)[^/]*
      | [^/]*\.(?:pem|key|p8|p12|pfx|ppk|jks|keystore|kdbx|tfstate)
      | auth\.json | \.claude\.json | oauth_creds\.json
      | (?:\.?credentials|secrets?)\.(?:json|toml|ya?ml) | \.credentials
      | (?:client_secret|service[-_]?account)[^/]*\.json
      | [._]netrc | \.(?:pypirc|pgpass|htpasswd|git-credentials|vault-token)
    )\Z""",
    re.X | re.S,
)
_HARMLESS = re.compile(
    r"""[/._-](?:example|sample|template|dist|defaults?|schema)(?:\.[a-z]+)?\Z
      | /(?:\.env|id_)[^/]*\.(?:md|pub)\Z
      | /(?:locales?|i18n|translations|lang)/(?:[^/]+/)?[^/]+\.json\Z""",
    re.X,
)
_SYSTEM = re.compile(r"/(?:proc(?:/|\Z)|(?:var/)?run/secrets(?:/|\Z)|etc/g?shadow-?\Z)")


def is_secret(path: str, root: str) -> bool:
    # Nearly every path is a Markdown file, which only a dot folder above it could make secret.
    if (
        path.endswith(".md")
        and os.sep + "." not in path
        and not path.startswith(("/proc/", "/run/", "/var/"))
    ):
        return False
    inside = is_within(path, root)
    # Where the repository itself lies says nothing about its files.
    name = (
        (path[len(os.path.dirname(root).rstrip(os.sep)) :] if inside else path).lower().replace(os.sep, "/")
    )
    if _SECRET.search(name):
        return not _HARMLESS.search(name)
    # A project's own .npmrc holds settings; the one in a home folder holds tokens.
    return _SYSTEM.match(path) is not None or (not inside and name.endswith("/.npmrc"))
