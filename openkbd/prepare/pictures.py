"""How a link that stands for a picture on the web is marked. It is neither prose nor a citation."""

TITLE = "picture"
ARROW = "↗"  # takes a picture's place in a link, since links cannot nest
LINK = (  # a pattern
    rf"""\[(?:[^\[\]\\]|\\.){{0,2000}}+\]\([^\s()]++\ "{TITLE}"\)"""
    rf"""|<a\ title="{TITLE}"\ href="[^"<>]*+">[^<>]*+</a>"""
)
