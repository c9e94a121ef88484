# Copy this to .github/workflows/access.yml in the repository of your Pulumi project.
name: Access

on:
  pull_request:
  schedule:
    - cron: "17 4 * * *"

permissions:
  contents: read
  id-token: write

env:
  # A pull request's own code runs with this identity, so give it only the permissions to read.
  ARM_USE_OIDC: "true"
  ARM_CLIENT_ID: ${{ vars.READER_CLIENT_ID }}
  ARM_TENANT_ID: ${{ vars.TENANT_ID }}
  ARM_SUBSCRIPTION_ID: ${{ vars.SUBSCRIPTION_ID }}
  PULUMI_ACCESS_TOKEN: ${{ secrets.PULUMI_ACCESS_TOKEN }}
  STACK: prod

jobs:
  access:
    runs-on: ubuntu-latest
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: actions/setup-python@v5
        with:
          python-version: "3.12"
      - uses: pulumi/actions@v6
      - run: pip install --requirement requirements.txt

      - name: Who gains and who loses access
        if: github.event_name == 'pull_request'
        run: pulumi-entra plan --stack "$STACK" --fail-on broadening --privileged --format markdown >> "$GITHUB_STEP_SUMMARY"

      - name: Privileged access that no stack manages
        if: github.event_name == 'schedule'
        run: pulumi-entra audit --stack "$STACK" --fail-on unmanaged --privileged --format markdown >> "$GITHUB_STEP_SUMMARY"
