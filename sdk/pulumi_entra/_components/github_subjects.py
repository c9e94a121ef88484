"""The `sub` claims of GitHub Actions tokens: https://docs.github.com/en/actions/reference/security/oidc"""

import hashlib
import re
from collections.abc import Sequence
from dataclasses import dataclass

from pulumi_entra._components.arguments import require_flags, texts
from pulumi_entra._components.base import Mistake

_CLAIMS = {
    "branch": "ref:refs/heads/",
    "tag": "ref:refs/tags/",
    "environment": "environment:",
    "pull-request": "pull_request",
}


@dataclass(frozen=True)
class Trigger:
    """The workflow runs that one credential trusts."""

    kind: str
    name: str = ""

    @property
    def path(self) -> tuple[str, ...]:
        return (self.kind, self._escaped) if self.name else (self.kind,)

    @property
    def claim(self) -> str:
        return _CLAIMS[self.kind] + self._escaped

    @property
    def _escaped(self) -> str:
        return self.name.replace(":", "%3A")

    def credential_name(self, subject_format: str) -> str:
        """Azure allows few characters and ignores case, so a digest keeps `a/b`, `a-b` and `A-b` apart."""
        readable = re.sub(r"[^A-Za-z0-9]+", "-", f"{self.kind}-{self.name}")[:80].strip("-")
        return f"{readable}-{subject_format}-{hashlib.sha256(self.claim.encode()).hexdigest()[:8]}"


def triggers(
    branches: Sequence[str], tags: Sequence[str], environments: Sequence[str], pull_requests: bool
) -> list[Trigger]:
    require_flags(pull_requests=pull_requests)
    found = [
        *(Trigger("branch", _ref("branches", name)) for name in texts("branches", branches)),
        *(Trigger("tag", _ref("tags", name)) for name in texts("tags", tags)),
        *(
            Trigger("environment", _exact("environments", name))
            for name in texts("environments", environments)
        ),
        *([Trigger("pull-request")] if pull_requests else []),
    ]
    if not found:
        raise Mistake("no workflow could sign in. Set environments, branches, tags or pull_requests.")
    return found


def _exact(argument: str, name: str) -> str:
    if "*" in name:
        raise Mistake(
            f"{argument} has the pattern '{name}', and Azure matches a subject exactly. List each name, "
            "or trust one environment and let GitHub limit which branches and tags deploy to it."
        )
    return name


def _ref(argument: str, name: str) -> str:
    if name.startswith(("refs/heads/", "refs/tags/")):
        raise Mistake(f"{argument} has '{name}'. Give the short name, '{name.split('/', 2)[2]}'.")
    if re.search(r"[\s~^:?\[\\]", _exact(argument, name)):
        raise Mistake(
            f"{argument} has '{name}', which Git does not allow as a name. Give each name on its own."
        )
    return name


def by_name(repository: object) -> str:
    if not isinstance(repository, str) or not re.fullmatch(r"[\w-]+/[\w.-]+(?<!\.git)", repository, re.ASCII):
        raise Mistake(f"repository is {repository!r}. Write it as OWNER/NAME, in GitHub's own letter case.")
    return f"repo:{repository}"


def immutable(repository: object, owner_id: object, repository_id: object) -> str:
    owner, name = by_name(repository).split("/")
    if owner_id is None or repository_id is None:
        raise Mistake(
            "GitHub puts ids into the subject for repositories created, renamed or moved since 15 July 2026. "
            f"Set owner_id and repository_id, which `gh api repos/{repository} --jq .owner.id,.id` prints. "
            'For a repository that still sends names alone, subject_format="name" needs neither.'
        )
    return f"{owner}@{_number('owner_id', owner_id)}/{name}@{_number('repository_id', repository_id)}"


def _number(argument: str, given: object) -> str:
    # Another provider's integer output can arrive as a float.
    text = str(given).removesuffix(".0")
    if not re.fullmatch(r"[1-9][0-9]*", text):
        raise Mistake(f"{argument} is {given!r}. Give GitHub's numeric id, not a name or a node id.")
    return text
