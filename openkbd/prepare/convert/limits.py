"""How much one document may hold. Each limit is checked before the work that it bounds."""

MB = 1_000_000

MAX_FILE_BYTES = 500 * MB
MAX_EXPANDED_BYTES = 1000 * MB  # all the parts of a ZIP-based document
MAX_IMAGE_BYTES = 250 * MB  # all the images of a document; the rest are left out, with a warning
MAX_PAGES = 20_000
