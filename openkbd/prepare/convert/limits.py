"""How much one document may hold. Each limit is checked before the work that it bounds."""

MB = 1_000_000

MAX_FILE_BYTES = 500 * MB
MAX_EXPANDED_BYTES = 1000 * MB  # all the parts of a ZIP-based document
MAX_IMAGE_BYTES = 250 * MB  # all the images of a document; the rest are left out, with a warning
MAX_PAGES = 20_000
MAX_PIXELS = 150_000_000  # of a picture that is read by OCR

# Each level repeats the marks of those around it on every line, so depth multiplies a text.
MAX_INDENTS = 16  # quotations and lists; deeper ones are shown at this depth
MAX_HTML_DEPTH = 1000
MAX_UNCLOSED_STYLES = 50  # different tags such as <font>, which HTML repeats in each paragraph
MAX_MAIL_DEPTH = 50  # parts and forwarded messages
MAX_MAIL_PARTS = 10_000
MAX_JSON_DEPTH = 64  # a deeper file is shown as it is
MAX_RST_CHARACTERS = 1_000_000  # a longer file is shown as plain text
MAX_RST_LINES = 50_000  # likewise, since docutils copies the remaining lines for each list
MAX_RST_BLOCK = 50_000  # characters without a blank line; likewise
MAX_RST_STEPS = 100_000_000  # of searching for inline markup; likewise
MAX_CSS_BYTES = 2 * MB  # in the files that a page links to; the rest are not read
MAX_CSS_RULES = 5000  # that may show or hide something on the page

FLATTENED = f"quotations and lists nested over {MAX_INDENTS} deep are shown at that depth"
