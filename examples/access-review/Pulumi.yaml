name: access-review
description: One new member, who can then become Global Administrator
runtime: python
