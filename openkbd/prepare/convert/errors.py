"""The one way in which a conversion fails."""


class ConversionError(Exception):
    """Its text is shown to people: one sentence that names the cause and what to do."""

    def __init__(self, reason: str, *, passing: bool = False) -> None:
        super().__init__(reason)
        self.passing = passing  # the same bytes may convert later
