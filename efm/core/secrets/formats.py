"""Secrets known by their form or their place. Only tables, so that importing them costs a hook nothing."""

_RANDOM = r"(?=[\w-]{0,80}[A-Z0-9])"  # tells a key from a name such as sk-learn-compatible-estimators
_START = r"(?:(?<![A-Za-z0-9])|(?<=\\[nrt]))"  # a word's start, also in text that is still JSON-escaped
_KEY_BODY = (  # the first line alone is no secret
    r"(?=[^`]{0,120}?(?<![A-Za-z0-9+/])(?=[A-Za-z+/]{0,63}\d)[A-Za-z0-9+/]{32})"
    r"(?:(?s:.{0,8000}?)-----END [A-Z ]{0,40}-----"
    r"|(?s:.{0,120}?)(?:(?:\s|\\[nr]){0,20}+[A-Za-z0-9+/=]{16,}+)+)"
)

# Formats that give themselves away: telltale, kind, pattern. Group 1, if there is one, is the secret part.
FORMATS = (
    ("-----BEGIN", "private key", r"-----BEGIN [A-Z ]{0,20}PRIVATE KEY(?: BLOCK)?-----" + _KEY_BODY),
    ("AGE-SECRET", "private key", r"AGE-SECRET-KEY-1[A-Z0-9]{40,}"),
    ("IA", "AWS access key", _START + r"A[KS]IA[A-Z0-9]{16}(?![A-Z0-9])"),
    ("AIza", "Google API key", r"AIza[\w-]{30,}"),
    ("ya29.", "Google token", r"ya29\.[\w-]{20,}"),
    ("GOCSPX-", "Google client secret", r"GOCSPX-[\w-]{20,}"),
    ("glpat-", "GitLab token", r"glpat-[\w-]{16,}"),
    ("glrt-", "GitLab token", r"glrt-[\w-]{16,}"),
    ("xapp-", "Slack token", r"xapp-\d-[\w-]{20,}"),
    ("xai-", "API key", _START + r"xai-[^\W_]{30,}"),
    ("pplx-", "API key", r"pplx-[^\W_]{30,}"),
    ("tskey-", "Tailscale key", r"tskey-[a-z]{2,10}-" + _RANDOM + r"[\w-]{20,}"),
    ("dapi", "Databricks token", _START + r"dapi[a-f0-9]{32}"),
    ("ATATT", "Atlassian token", r"ATATT[\w=-]{30,}"),
    ("dp.st.", "Doppler token", r"dp\.st\.(?:[\w-]{1,35}\.)?[^\W_]{30,}"),
    (":AA", "Telegram token", r"\d{8}:(AA[\w-]{30,})"),
    ("/webhooks/", "Discord webhook", r"discord(?:app)?\.com/api/webhooks/\d{1,30}/([\w-]{30,})"),
    ("sig=", "signed URL", r"[?&]sig=([\w%+/]{30,})"),
    ("ignature=", "signed URL", r"[?&](?:X-Amz-|X-Goog-)Signature=(\w{30,})"),
    ("sk-", "API key", _START + r"sk-(?:(?:ant|proj)-[\w-]{16,}|(?:[a-z0-9]{1,8}-){0,2}[^\W_]{16}[\w-]*)"),
    ("xox", "Slack token", r"xox[abeprs]-" + _RANDOM + r"[\w-]{10,}"),
    ("hooks.slack", "Slack webhook", r"hooks\.slack\.com/services/(T\w{1,20}/B\w{1,20}/\w{16,})"),
    ("SG.", "SendGrid key", r"SG\.[\w-]{16,40}\.[\w-]{16,}"),
    ("pypi-Ag", "PyPI token", r"pypi-Ag[\w-]{30,}"),
    ("hvs.", "Vault token", r"hvs\.[\w-]{24,}"),
    ("eyJ", "JSON web token", r"(?<![\w-]{2})eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]{8,}"),
)
_VENDORS = ("lin_api", "glsa", "r8", "sbp", "ntn", "sntrys")
UNDERSCORED = (
    *((f"gh{x}_", "GitHub token", rf"gh{x}_[A-Za-z0-9]{{20,}}") for x in "pousr"),
    ("_pat_", "access token", r"(?:github|dckr)_pat_" + _RANDOM + r"[\w-]{20,}"),
    ("k_live_", "Stripe key", r"[sr]k_live_[A-Za-z0-9]{10,}"),
    ("k_test_", "Stripe key", _START + r"[sr]k_test_[A-Za-z0-9]{16,}"),
    ("whsec_", "webhook secret", r"whsec_[A-Za-z0-9+/]{16,}"),
    ("npm_", "npm token", r"npm_[A-Za-z0-9]{30,}"),
    ("hf_", "Hugging Face token", _START + r"hf_[A-Za-z0-9]{30,}"),
    ("gsk_", "API key", r"gsk_[A-Za-z0-9]{30,}"),
    ("dop_v1_", "DigitalOcean token", r"dop_v1_[a-f0-9]{40,}"),
    *((f"{x}_", "API key", rf"{_START}{x}_[A-Za-z0-9]{{30,}}") for x in _VENDORS),
    ("shpat_", "Shopify token", r"shpat_[a-f0-9]{30,}"),
)

# Passwords known by their place in a URL or a command: telltale and pattern.
_WORD = r"(?:\\?[\"'])?((?<=[\"'])[^\s\"'\\]{4,200}|[^\s\"'`\\]{4,200})"
_OPTIONS = r" [^\n;|`]{0,200}?(?<= )"
LOGINS = (
    ("@", r"://[^\s/:@]{0,100}:([^\s/\"']{3,200})@"),
    ("@", r"://([A-Za-z0-9]{32,200})@"),
    ("curl ", rf"curl{_OPTIONS}(?:-u|--user)[ =][\"']?[\w.@-]{{1,100}}:(?!\d+\s){_WORD}"),
    ("mysql", rf"mysql\w{{0,8}}{_OPTIONS}-p(?!assword|ort){_WORD}"),
    ("sshpass", rf"sshpass -p ?{_WORD}"),
    (" login ", rf"(?:docker|podman|az|registry) login{_OPTIONS}-p {_WORD}"),
    ("redis-cli", rf"redis-cli{_OPTIONS}-a {_WORD}"),
    ("-stdin", rf"echo (?:-n )?{_WORD}\\?[\"']? ?\|[^\n|]{{0,200}}--password-stdin"),
    ("-AsPlainText", rf"ConvertTo-SecureString (?:-String )?{_WORD}"),
)
