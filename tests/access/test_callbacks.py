"""Which callbacks of `apply` may declare our resources."""

import json
from functools import partial

import pulumi
import pytest

import pulumi_entra as entra
from pulumi_entra import GroupMember as Member
from pulumi_entra._callbacks import may_declare


def through_a_helper(group):
    return [Member(each, group_object_id=group, member_object_id=each) for each in "ab"]


def with_its_own_import(group):
    from pulumi_entra import PimGroup

    return PimGroup(group)


def only_text(group):
    return only_text(group[1:]) if group else json.dumps(pulumi.get_stack())


class Team(pulumi.ComponentResource):
    def grant(self, group):
        return entra.RoleAssignment(group)

    def later(self):
        return lambda group: self.grant(group)


def capturing(kind):
    return lambda group: kind(group)


@pytest.mark.parametrize(
    "callback",
    [
        lambda group: entra.GroupMember("it", group_object_id=group),
        lambda group: through_a_helper(group),
        with_its_own_import,
        partial(entra.GroupMember, "it"),
        lambda group: Team(group),
        object.__new__(Team).grant,
        object.__new__(Team).later(),
        capturing(entra.LandingZoneAccess),
        lambda group, kind=Member: kind(group),
    ],
)
def test_one_that_can_reach_a_class_of_ours(callback):
    assert may_declare(callback)


@pytest.mark.parametrize(
    "callback",
    [
        str,
        json.loads,
        "{}".format,
        only_text,
        capturing(str),
        lambda name: entra.get_group(display_name=name),
    ],
)
def test_one_that_cannot(callback):
    assert not may_declare(callback)
