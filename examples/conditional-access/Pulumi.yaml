name: conditional-access
description: A conditional access baseline with emergency access, and a context that PIM demands at activation
runtime: python
config:
  state:
    description: The state of the three baseline policies. Read the sign-in log before you make it `enabled`
    default: enabledForReportingButNotEnforced
  firstPassword:
    type: string
    description: The first emergency account's. It has no default, so set it with `pulumi config set --secret`
  secondPassword:
    type: string
    description: The second emergency account's
