"""References in one spelling: a normal URL, or an identifier such as `doi:10.1000/x`."""

import re
from collections.abc import Collection, Iterable
from urllib.parse import quote, unquote, urljoin, urlsplit, urlunsplit

from openkbd.errors import UsageError

LONGEST = 8000  # as much as servers accept; a signed download's address runs to thousands
_LONGEST_HOST = 255
_AUTHORITY = re.compile(r"[^/]*//([^/?#]*)")
_DEFAULT_PORTS = {"http": 80, "https": 443}
_HOST = re.compile(r"[a-z0-9_][a-z0-9_.-]{0,200}|[0-9a-f:.]+")
_TRACKING = re.compile(r"(?:utm_\w+|fbclid|gclid|mc_[ce]id)(?:=|$)")
_ESCAPE = re.compile(r"%[0-9A-Fa-f]{2}")
_AS_WRITTEN = "%/?:@!$&'()*+,;=[]|^"
_RESOLVER = re.compile(
    r"""https?://(?:www\.)?(?:
        (?:dx\.)?doi\.org/(?P<doi>10\.\d{4,9}/[^?]+)
      | arxiv\.org/(?:abs|pdf)/(?P<arxiv>[\w./-]+?\d)(?:v\d+)?(?:\.pdf|/)?
      | (?:rfc-editor\.org/(?:rfc|info)|ietf\.org/rfc
          |(?:tools|datatracker)\.ietf\.org/(?:doc/)?html)
        /rfc0*(?P<rfc>\d+)(?:\.\w+|/)? )""",
    re.VERBOSE,
)


def normal_url(text: str, base: str = "") -> str | None:
    """Return None unless it is an http or https URL. A user name and password are dropped."""
    if not text.isascii() and (found := _AUTHORITY.match(text)) and len(found[1]) > _LONGEST_HOST:
        return None  # normalising and encoding it would take quadratic time
    try:
        parts = urlsplit(urljoin(base, text.strip()))
        host = _ascii_host(parts.hostname or "")
        if parts.scheme not in _DEFAULT_PORTS or not _HOST.fullmatch(host):
            return None
        site = f"[{host}]" if ":" in host else host
        if parts.port not in (None, _DEFAULT_PORTS[parts.scheme]):
            site += f":{parts.port}"
        path = _normal_path(parts.path)
        query = "&".join(p for p in _escaped(parts.query).split("&") if not _TRACKING.match(p))
    except ValueError:
        return None
    url = urlunsplit((parts.scheme, site, path, query, ""))
    return url if len(url) <= LONGEST else None


def exact_url(text: str, base: str) -> str | None:
    """As `normal_url`, but the path and the query keep their spelling, which may be signed."""

    def escaped(part: str) -> str:
        return quote(part, safe=_AS_WRITTEN, errors="surrogateescape")

    try:
        parts = urlsplit(urljoin(base, text.strip()))
    except ValueError:
        return None
    if (site := normal_url(f"{parts.scheme}://{parts.netloc}")) is None:
        return None
    url = site[:-1] + escaped(parts.path or "/") + (parts.query and f"?{escaped(parts.query)}")
    return url if len(url) <= LONGEST and normal_url(url) else None


def typed_urls(texts: Iterable[str]) -> list[str]:
    urls = {text: normal_url(text) for text in texts}
    for text in (text for text, url in urls.items() if url is None):
        raise UsageError(f"{text} is not a web address; give one that starts with http(s)://")
    return list(dict.fromkeys(filter(None, urls.values())))


def typed_host(text: str) -> str:
    """Return a host, with its port if one was given. People also paste a whole URL."""
    bracketed = f"[{text}]" if text.count(":") > 1 and not re.search(r"[/\[]", text) else text
    if (url := normal_url(bracketed if "://" in text else f"http://{bracketed}")) is None:
        raise UsageError(f"{text} is not a host; give a name such as example.org")
    return site_of(url).removesuffix(":443")  # no normal URL spells out its usual port


def is_named(url: str, hosts: Collection[str]) -> bool:
    return (site := site_of(url)) in hosts or re.sub(r":\d+$", "", site) in hosts


def reference_of(url: str) -> str:
    """A normal URL at a well-known resolver is the identifier that it resolves."""
    if (found := _RESOLVER.fullmatch(url)) and found.lastgroup:
        return identifier(found.lastgroup, unquote(found[found.lastgroup]))
    return url


def identifier(kind: str, name: str) -> str:
    return f"{kind}:{name.lower() if kind == 'doi' else name}"


def resolve(reference: str, templates: dict[str, str]) -> str | None:
    kind, _, name = reference.partition(":")
    if kind not in templates:
        return reference
    return normal_url(templates[kind].replace("{id}", quote(name, safe="/:;()")))


def site_of(url: str) -> str:
    return url.split("/", 3)[2]


def _ascii_host(host: str) -> str:
    """As browsers have it. Python's own codec would make `fass.de` of `faß.de`, another site."""
    if not host.isascii():
        import idna  # its tables are slow to load

        host = ".".join(
            label if label.isascii() else f"xn--{label.encode('punycode').decode()}"
            for label in idna.uts46_remap(host, std3_rules=False).split(".")
        )
    return host.rstrip(".").encode("idna").decode()  # which checks the labels' lengths


def _normal_path(path: str) -> str:
    """Empty segments stay, as an archive's address holds another. Markdown escapes brackets."""
    path = _escaped(path).replace("%28", "(").replace("%29", ")")
    return urlsplit(urljoin("http://x/", "/./" + path.lstrip("/"))).path


def _escaped(text: str) -> str:
    def canonical(escape: re.Match[str]) -> str:
        return quote(unquote(escape[0], "latin-1"), safe="", encoding="latin-1")

    return _ESCAPE.sub(canonical, quote(text, safe="%/?:@!$&'()*+,;="))
