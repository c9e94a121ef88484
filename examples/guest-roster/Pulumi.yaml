name: guest-roster
description: Guests and their groups from a CSV file
runtime: python
