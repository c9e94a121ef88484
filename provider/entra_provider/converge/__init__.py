"""The one lifecycle: write, wait, verify, resume. Resources describe themselves; all waiting is here."""
