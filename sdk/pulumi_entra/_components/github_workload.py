from collections.abc import Sequence
from typing import Literal

import pulumi

from pulumi_entra._components import github_subjects
from pulumi_entra._components.arguments import Labelled, require_one_of
from pulumi_entra._components.base import Component, Mistake
from pulumi_entra._components.roles import AzureRoles, Roles
from pulumi_entra._generated import (
    Application,
    ApplicationFederatedIdentityCredential,
    FederatedIdentityCredential,
    ServicePrincipal,
    UserAssignedIdentity,
)

MOST_CREDENTIALS = 20

_FORMATS = {"both": ("immutable", "name"), "immutable": ("immutable",), "name": ("name",)}


class GitHubWorkloadIdentity(Component):
    """An identity as which the workflows of one GitHub repository sign in, without a secret."""

    identity: UserAssignedIdentity | Application
    """What the credentials belong to."""
    client_id: pulumi.Output[str]
    """The `client-id` for the `azure/login` action."""
    tenant_id: pulumi.Output[str]
    """The `tenant-id` for it."""
    principal_id: pulumi.Output[str]
    """The id to which further access is granted."""
    subjects: pulumi.Output[list[str]]
    """The subjects that are trusted, to compare with the one in a failed sign-in."""

    def __init__(
        self,
        resource_name: str,
        *,
        repository: pulumi.Input[str],
        owner_id: pulumi.Input[int | str] | None = None,
        repository_id: pulumi.Input[int | str] | None = None,
        subject_format: Literal["both", "immutable", "name"] = "both",
        environments: Sequence[str] = (),
        branches: Sequence[str] = (),
        tags: Sequence[str] = (),
        pull_requests: bool = False,
        kind: Literal["managed_identity", "application"] = "managed_identity",
        resource_group_name: pulumi.Input[str] | None = None,
        location: pulumi.Input[str] | None = None,
        display_name: pulumi.Input[str] | None = None,
        entra_roles: Labelled = (),
        azure_roles: AzureRoles = (),
        issuer: pulumi.Input[str] = "https://token.actions.githubusercontent.com",
        audience: pulumi.Input[str] = "api://AzureADTokenExchange",
        opts: pulumi.ResourceOptions | None = None,
    ) -> None:
        """Each environment, branch and tag takes one credential per subject format. Azure allows twenty.

        :param repository: `OWNER/NAME`, in GitHub's own letter case.
        :param owner_id: GitHub's numeric id of the owner.
        :param repository_id: GitHub's numeric id of the repository.
        :param subject_format: `immutable` is `repo:OWNER@ID/NAME@ID:...`, which a later owner of the name
            cannot present. `name` is the older `repo:OWNER/NAME:...`, and needs no ids.
        :param environments: The environments whose jobs can sign in. Such a job presents its environment, and
            not its branch, tag or pull request.
        :param branches: The branches whose jobs can, by exact name.
        :param tags: The Git tags whose jobs can, by exact name.
        :param pull_requests: Trust every pull request run, and so code that nobody has reviewed.
        :param kind: What to make. A managed identity needs no Graph permission.
        :param resource_group_name: The resource group of a managed identity.
        :param location: Its region; by default that of the resource group.
        :param display_name: The identity's name; by default from `resource_name`.
        :param entra_roles: The Entra roles that it holds in the whole tenant: a list of names or ids, or a
            dict from labels to them.
        :param azure_roles: The Azure roles that it holds, each with a `role` and a `scope`. Where one of
            these is an Output, give a dict from labels to them.
        :param issuer: Another issuer, for GitHub Enterprise.
        :param audience: Another audience, for a national cloud.
        """
        super().__init__("GitHubWorkloadIdentity", resource_name, opts)
        with self._checking():
            require_one_of("subject_format", subject_format, _FORMATS)
            _check_place(kind, resource_group_name, location)
            triggers = github_subjects.triggers(branches, tags, environments, pull_requests)
            _check_count(len(triggers), len(_FORMATS[subject_format]))
            roles = Roles(entra_roles, azure_roles)
        prefixes = {
            form: self._once_known(github_subjects.immutable, repository, owner_id, repository_id)
            if form == "immutable"
            else self._once_known(github_subjects.by_name, repository)
            for form in _FORMATS[subject_format]
        }

        if resource_group_name is None:
            self._make_application(resource_name if display_name is None else display_name)
        else:
            self._make_managed_identity(display_name, resource_group_name, location)
        subjects = []
        for trigger in triggers:
            for form, prefix in prefixes.items():
                subjects.append(pulumi.Output.concat(prefix, ":", trigger.claim))
                child = self._child(*trigger.path, form)
                self._trust(child, trigger.credential_name(form), issuer, subjects[-1], audience)
        self.subjects = pulumi.Output.all(*subjects)
        roles.grant(self, self.principal_id, "ServicePrincipal")
        outputs = ("client_id", "tenant_id", "principal_id", "subjects")
        self.register_outputs({output: getattr(self, output) for output in outputs})

    def _make_application(self, display_name: pulumi.Input[str]) -> None:
        self.identity = Application(
            self._child(), display_name=display_name, sign_in_audience="AzureADMyOrg", opts=self._inside()
        )
        self.client_id = self.identity.client_id
        principal = ServicePrincipal(self._child(), client_id=self.client_id, opts=self._inside())
        self.principal_id = principal.object_id
        self.tenant_id = principal.application_tenant_id.apply(str)

    def _make_managed_identity(
        self, name: pulumi.Input[str] | None, group: pulumi.Input[str], location: pulumi.Input[str] | None
    ) -> None:
        self.identity = UserAssignedIdentity(
            self._child(), name=name, resource_group_name=group, location=location, opts=self._inside()
        )
        self.client_id = self.identity.client_id
        self.principal_id = self.identity.principal_id
        self.tenant_id = self.identity.tenant_id

    def _trust(
        self,
        child: str,
        name: str,
        issuer: pulumi.Input[str],
        subject: pulumi.Input[str],
        audience: pulumi.Input[str],
    ) -> None:
        if isinstance(self.identity, Application):
            ApplicationFederatedIdentityCredential(
                child,
                application_id=self.identity.object_id,
                display_name=name,
                issuer=issuer,
                subject=subject,
                audiences=[audience],
                opts=self._inside(),
            )
        else:
            FederatedIdentityCredential(
                child,
                user_assigned_identity_id=self.identity.id,
                name=name,
                issuer=issuer,
                subject=subject,
                audience=audience,
                opts=self._inside(),
            )


def _check_place(kind: str, resource_group_name: object, location: object) -> None:
    require_one_of("kind", kind, ("managed_identity", "application"))
    if kind == "managed_identity" and resource_group_name is None:
        raise Mistake('a managed identity needs resource_group_name. Set it, or choose kind="application".')
    if kind == "application" and not (resource_group_name is None and location is None):
        raise Mistake("an application is in no resource group. Remove resource_group_name and location.")


def _check_count(triggers: int, formats: int) -> None:
    if triggers * formats > MOST_CREDENTIALS:
        halve = "Choose one subject_format, or split" if triggers <= MOST_CREDENTIALS else "Split"
        raise Mistake(
            f"this takes {triggers * formats} federated credentials, and Azure allows {MOST_CREDENTIALS}. "
            f"{halve} the environments, branches and tags among several identities."
        )
