"""Numbers of things in words, for the commands' summaries."""


def counted(number: int, noun: str) -> str:
    """Such as "1 grant" or "1,200 grants"."""
    return f"{number:,} {noun}{'s' * (number != 1)}"
