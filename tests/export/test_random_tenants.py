"""Random tenants are exported and applied. `ENTRA_EXPORT_SEEDS=100:400` runs other seeds than the usual few."""

import os
from collections import Counter

import pytest

from tests.export.harness import assert_passes_mypy, assert_passes_ruff, export, protected_in
from tests.export.random_tenant import Grant, RandomTenant
from tests.support.stack import Stack

SEEDS = range(*map(int, os.environ.get("ENTRA_EXPORT_SEEDS", "0:3").split(":")))
PROFILES = ("instant", "laggy", "hostile")


def first(props, *names):
    return next((props[name] for name in names if name in props), None)


def grants_of(entry):
    """What a resource in state declares, by ids."""
    props, kind = entry.props, entry.declared.kind
    if kind == "Group":
        return [
            Grant(entry.id, role, each) for role in ("member", "owner") for each in props.get(f"{role}s", ())
        ]
    if not (principal := first(props, "principal_id", "principal_object_id", "member_object_id")):
        return []
    schedule = props.get("schedule", {})
    grant = Grant(
        (
            first(props, "scope", "directory_scope_id", "group_id", "group_object_id", "resource_object_id")
            or "/"
        ).lower(),
        role_of(entry) or first(props, "assignment_type", "app_role_id") or "member",
        principal,
        "Eligib" in kind,
        props.get("start_date") or schedule.get("start_date_time"),
        props.get("expiration_date") or schedule.get("expiration", {}).get("end_date_time"),
        props.get("condition"),
    )
    return [grant]


def role_of(entry):
    return entry.outputs["__entra"].get("memory", {}).get("role")


def policy_of(entry):
    return (first(entry.props, "scope", "group_id") or "/").lower(), role_of(entry) or entry.props["role_id"]


@pytest.mark.slow
@pytest.mark.parametrize("seed", SEEDS)
def test_an_export_declares_what_the_tenant_has_and_applying_it_changes_nothing(new_world, tmp_path, seed):
    world = new_world(PROFILES[seed % len(PROFILES)], seed)
    tenant = RandomTenant(world, seed)

    exported = export(world, tmp_path / "first")
    Stack(world).preview(exported.run().program)
    stack, recording = exported.apply()

    assert exported.is_complete, exported.summary
    entries, protected = stack.entries, protected_in(recording)
    assert {
        each.props["existing_id"].lower() for each in entries if "existing_id" in each.props
    } == tenant.objects.entities
    assert Counter(grant for each in entries for grant in grants_of(each)) == Counter(tenant.grants)
    policies = {policy_of(each) for each in entries if each.declared.kind.endswith("Policy")}
    assert policies - tenant.unsure_policies == tenant.policies - tenant.unsure_policies
    credentials = [each.props for each in entries if "subject" in each.props]
    parents = [first(each, "application_id", "user_assigned_identity_id").lower() for each in credentials]
    assert (
        set(zip(parents, (each["subject"] for each in credentials), strict=True))
        == tenant.objects.credentials
    )
    clients = [each.props for each in entries if each.declared.kind == "ApplicationPreAuthorized"]
    assert {
        (each["application_id"], each["authorized_client_id"], *each["permission_ids"]) for each in clients
    } == tenant.objects.pre_authorized
    assert_protected(tenant, entries, protected)
    assert export(world, tmp_path / "second").files == exported.files
    assert_passes_ruff(exported.folder)
    if seed % 10 == 0:  # mypy takes longer than all the rest
        assert_passes_mypy(exported.folder)


def assert_protected(tenant, entries, protected):
    """An owner has no resource of its own, so the group is protected."""
    own = {
        grant: each.name in protected
        for each in entries
        if each.declared.kind != "Group"
        for grant in grants_of(each)
    }
    listed = {
        grant: each.name in protected
        for each in entries
        if each.declared.kind == "Group"
        for grant in grants_of(each)
    }
    expected = tenant.protected
    assert {grant for grant, is_protected in own.items() if is_protected} == expected - listed.keys()
    assert all(grant.role == "owner" and listed[grant] for grant in expected & listed.keys())
