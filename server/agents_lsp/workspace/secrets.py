"""Which files hold credentials, by their names alone, and what may be shown of the other files."""

import os
import re
from functools import lru_cache

from agents_lsp.syntax.patterns import regex
from agents_lsp.syntax.redaction import credentials_in, hide, private_values
from agents_lsp.workspace.paths import is_within

# Matched against the path in lower case, with `/` before each segment.
_SECRET = regex(
    r"""/(?:
        \.(?:ssh|aws|gnupg|azure|kube|password-store|secrets?)(?:/.*)?
      | \.config/(?:gcloud/.*|gh/hosts\.yml) | \.docker/config\.json | \.git/config
      | [^/]*\.env | \.env[._-][^/]* | \.(?:envrc|dev\.vars)(?:\.[^/]*)?
      | id_(?:rsa|dsa|ecdsa|ed25519)[^/]*
      | [^/]*\.(?:pem|key|p8|p12|pfx|ppk|jks|keystore|kdbx|keytab|ovpn|kubeconfig) | kubeconfig
      | [^/]*\.tfstate(?:\.\d+)?(?:\.backup)? | [^/]*\.tfvars(?:\.json)? | credentials\.tfrc\.json
      | auth\.json | \.claude\.json | oauth_creds\.json
      | \.?(?:credentials|secrets?)(?:\.[\w-]+|[_-](?:prod|production|staging|dev|local))?
        \.(?:json|toml|ya?ml|ini|properties)
      | \.credentials | \.secrets\.(?:prod|production|staging|dev|local) | \.(?:cargo|gem)/credentials
      | \.claude/settings\.local\.json | application_default_credentials\.json
      | (?:client_secret|service[-_]?account)[^/]*\.json
      | [._]netrc | \.(?:pypirc|pgpass|htpasswd|git-credentials|vault-token)
      | \.(?:npmrc|terraformrc|dockercfg|s3cfg|boto|my\.cnf)
    )(?:\.(?:bak|backup|old|orig)|~)?\Z""",
    re.X | re.S,
)
_HARMLESS = regex(
    r"""[/._-](?:example|sample|template|dist|defaults?|schema)(?:\.[a-z]+)?\Z
      | /(?:example|sample|template)\.tfvars\Z | /(?:credentials|secrets?)\.(?:enc|sops|sealed)\.[a-z]+\Z
      | /\.github/workflows/[^/]+\.ya?ml\Z | /\.secrets?/readme\.md\Z
      | /(?:\.env|\.dev\.vars|id_)[^/]*\.(?:md|pub)\Z
      | /(?:locales?|i18n|translations|lang)/(?:[^/]+/)?[^/]+\.json\Z""",
    re.X,
)
_SETTINGS = (
    r"/(?:\.(?:claude|codex|gemini|pi|pi/agent|cursor|opencode|copilot|vscode|github/copilot)/[^/.][^/]*"
    r"|[^/]*(?:settings|mcp)[^/]*|opencode|package|models|gemini-extension)\.(?:jsonc?|toml)\Z|/config\.toml\Z"
)
_AGENT_FOLDERS = ("agents", "claude", "codex", "cursor", "gemini", "github", "opencode", "pi")
MCP_NAMES = ("mcp.json", "mcp_config.json", "mcp-config.json")
"""How the names of MCP servers' settings end. One that is kept out of git is kept out for its keys."""
_SYSTEM = regex(r"/(?:proc(?:/|\Z)|(?:var/)?run/secrets(?:/|\Z)|etc/g?shadow-?\Z)")


def is_secret(path: str, root: str) -> bool:
    # Nearly every path is a Markdown file, which only a dot folder above it could make secret.
    if path.endswith(".md") and not path.startswith(("/proc/", "/run/", "/var/")):
        hidden = path.split(os.sep + ".")[1:]
        if all(each.partition(os.sep)[0] in _AGENT_FOLDERS for each in hidden):
            return False
    inside = is_within(path, root)
    # Where the repository itself lies says nothing about its files.
    name = (
        (path[len(os.path.dirname(root).rstrip(os.sep)) :] if inside else path).lower().replace(os.sep, "/")
    )
    if _SECRET.search(name):
        return not _HARMLESS.search(name)
    return _SYSTEM.match(path) is not None


def is_settings(path: str) -> bool:
    """Whether it is a file in which an agent's or a package's settings may stand beside credentials."""
    return not path.endswith(".md") and re.search(_SETTINGS, path.lower().replace(os.sep, "/")) is not None


def shown_text(path: str, text: str) -> str:
    """A file's text for a preview or a prompt."""
    private = private_values(text, strict=False) if is_settings(path) else ()
    return hide(text, [*credentials_in(text), *private])


@lru_cache(maxsize=1)
def quotable_text(path: str, text: str) -> str:
    """A file's text for a finding to quote from, with the same offsets. That needs few values of settings."""
    private = private_values(text, strict=True) if is_settings(path) else ()
    return hide(text, [*credentials_in(text), *private], keep_offsets=True)
