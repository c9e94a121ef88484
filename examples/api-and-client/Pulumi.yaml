name: api-and-client
description: An API and its client, with consent
runtime: python
# The default is for the simulator. On a real tenant, set it with `pulumi config set`.
config:
  site:
    description: Where the client runs
    default: https://shop.example.com
