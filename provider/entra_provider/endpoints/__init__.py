"""Where things live in Azure: paths, listing, and translation to and from the wire. None of it needs a program."""
