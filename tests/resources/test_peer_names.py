"""`tools.peer_names`, on a made-up peer and on the real one."""

import textwrap

import pytest

from tools.peer_names.__main__ import OURS, main

PEER = '''
__all__ = ["Group", "GroupDynamicMembershipArgs", "Rocket", "get_users", "get_users_output", "get_moon"]

class GroupDynamicMembershipArgs:
    def __init__(__self__, *, rule: str, colour: str): ...

class Group(pulumi.CustomResource):
    @overload
    def __init__(
        __self__, resource_name, opts=None, display_name: str = None, flavour: str = None,
        dynamic_membership: Optional[Union["GroupDynamicMembershipArgs", dict]] = None, members=None,
    ):
        """
        ```python
        import pulumi_azuread as azuread
EXAMPLE
        ```
        """
    @_builtins.property
    def object_id(self) -> pulumi.Output[str]: ...
    @_builtins.property
    def flavour(self) -> pulumi.Output[str]: ...
    @_builtins.property
    def weight(self) -> pulumi.Output[str]: ...
    @_builtins.property
    def dynamic_membership(self) -> pulumi.Output["outputs.Membership"]: ...

class Membership(dict):
    @property
    def rule(self) -> str: ...

class Rocket(pulumi.CustomResource): ...

class Person(dict):
    @property
    def mail(self) -> str: ...
    @property
    def height(self) -> int: ...

class GetUsersResult:
    @property
    def users(self) -> Sequence["outputs.Person"]: ...

class AwaitableGetUsersResult(GetUsersResult): ...

def get_users(mails=None, tall=None, opts=None) -> AwaitableGetUsersResult: ...
def get_users_output(mails=None, tall=None, opts=None) -> pulumi.Output[GetUsersResult]: ...
def get_moon(opts=None): ...
'''


@pytest.fixture(scope="module")
def ours(tmp_path_factory):
    """Enough of the SDK, since reading all of it for each test takes long."""
    folder = tmp_path_factory.mktemp("sdk")
    for name in ("__init__", "group", "blocks", "lookups"):
        (folder / f"{name}.py").write_text((OURS / "_generated" / f"{name}.py").read_text())
    return folder


@pytest.fixture
def compare(tmp_path, capsys, ours):
    def compare(example):
        (tmp_path / "pulumi_azuread").mkdir()
        source = PEER.replace("EXAMPLE", textwrap.indent(example, " " * 8))
        (tmp_path / "pulumi_azuread" / "all.py").write_text(source)
        return main([str(tmp_path)], ours), capsys.readouterr().out.splitlines()

    return compare


def test_it_counts_what_exists_and_names_what_is_absent(compare):
    status, lines = compare(
        'team = azuread.Group("a", display_name="A", dynamic_membership={"rule": "r"}, opts=None)\n'
        'azuread.Group("b", members=[team.object_id, team.id, azuread.get_users().users[0].mail.lower()])'
    )
    assert status == 0
    assert lines == [
        "1 of the peer's 2 classes exist here.",
        "  absent: Rocket",
        "  Group lacks the arguments: dynamic_membership.colour, flavour",
        "  Group lacks the outputs: weight",
        "1 of 1 examples of classes find every name. 0 more use an absent class, or document an absent function.",
        "1 of the peer's 2 functions exist here.",
        "  absent: get_moon",
        "  get_users lacks the arguments: tall",
        "  get_users lacks the outputs: users.height",
        "0 of 0 examples of functions find every name. 0 more use an absent class, or document an absent function.",
    ]


@pytest.mark.parametrize(
    ("example", "missing"),
    [
        ("azuread.get_moon()", "get_moon"),
        ('azuread.Group("a", flavour="mint")', "Group.flavour="),
        ('azuread.Group("a", dynamic_membership={"colour": "red"})', "Group.dynamic_membership.colour="),
        ('azuread.GroupDynamicMembershipArgs(colour="red")', "GroupDynamicMembershipArgs.colour="),
        ('a = azuread.Group("a")\nprint(f"{a.weight}")', "Group().weight"),
        ('azuread.Group("a").dynamic_membership.rule', "Group().dynamic_membership.rule"),
        ("[user.height for user in azuread.get_users().users]", "get_users().users.height"),
        ("for user in azuread.get_users().users:\n    user.height", "get_users().users.height"),
        ("azuread.get_users_output().apply(lambda r: r.users[0].height)", "get_users_output().users.height"),
        ('azuread.Group("a", members=azuread.get_users(tall=True))', "get_users.tall="),
    ],
)
def test_a_missing_name_fails(compare, example, missing):
    status, lines = compare(example)
    assert status == 1
    assert f"  Group, example 1 misses: {missing}" in lines


def test_an_example_with_an_absent_class_is_counted_apart(compare):
    status, lines = compare('azuread.Rocket("r")\nazuread.Group("a", flavour="mint")')
    assert status == 0
    assert lines[4].startswith("0 of 0 examples of classes find every name. 1 more")


def test_a_name_that_the_peer_lacks_too_is_not_held_against_us(compare):
    assert compare('azuread.Group("a", mistake=1).blunder')[0] == 0


def test_an_example_that_cannot_be_parsed_is_named(compare):
    assert "  not valid Python, so not checked: Group, example 1" in compare("azuread.Group(")[1]


@pytest.mark.parametrize(("name", "says"), [("other", "holds none"), ("pulumi_azuread", "no resource class")])
def test_a_folder_without_the_peer_is_refused(tmp_path, capsys, ours, name, says):
    (tmp_path / name).mkdir()
    with pytest.raises(SystemExit, match="2"):
        main([str(tmp_path / name)], ours)
    assert says in capsys.readouterr().err


@pytest.mark.slow
def test_the_examples_of_pulumi_azuread_find_every_name(capsys):
    assert main([]) == 0

    printed = capsys.readouterr().out
    assert "48 of the peer's 58 classes exist here." in printed
    assert "78 of 78 examples of classes find every name." in printed
