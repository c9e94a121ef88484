"""Properties of the parsers of ids, durations and dates."""

import re
from datetime import UTC, datetime, timedelta, timezone

import httpx
import pytest
from hypothesis import given
from hypothesis import strategies as st

from entra_provider.azure import ids, spelling
from entra_provider.azure.spelling import Caseless, Duration, Instant, Region

SUBSCRIPTION = "/subscriptions/0b1f6471-1bf0-4dda-aec3-111122223333"
GROUP = f"{SUBSCRIPTION}/resourceGroups/prod"
VM = f"{GROUP}/providers/Microsoft.Compute/virtualMachines/web"
PARSERS = [ids.object_id, ids.resource_id, ids.scope, ids.role, spelling.parse_duration, spelling.parse_time]

guids = st.uuids().map(str)
cases = st.sampled_from([str, str.upper, str.lower, str.swapcase])
names = st.text("abcXYZ019-_.()é名 ", min_size=1, max_size=12).filter(lambda n: n.strip(". ") == n)
lengths = st.integers(0, 10**9).map(lambda seconds: timedelta(seconds=seconds))
zones = st.integers(-14 * 60, 14 * 60).map(lambda minutes: timezone(timedelta(minutes=minutes)))
moments = st.datetimes(datetime(1970, 1, 2), datetime(9999, 1, 1), timezones=zones)  # noqa: DTZ001


@st.composite
def near_misses(draw):
    """A valid text with a stretch of it replaced."""
    text = draw(st.sampled_from([VM, GROUP, SUBSCRIPTION[-36:], "P1DT2H3M4.5S", "2030-01-31T09:00:00+01:00"]))
    at = draw(st.integers(0, len(text)))
    noise = st.text(max_size=3) | st.sampled_from(
        ["/", "/..", "?", "#", "%2F", "\n", "/providers/", "9" * 400]
    )
    return text[:at] + draw(noise) + text[at + draw(st.integers(0, 4)) :]


@given(guids, cases, st.sampled_from(["{}", " {}\n", "/groups/{}", "users/{}", "/servicePrincipals/{}"]))
def test_every_spelling_of_an_object_id_gives_its_guid(guid, case, form):
    assert ids.object_id(case(form.format(guid))) == guid


@given(st.lists(names, min_size=1, max_size=3), cases, st.sampled_from(["{}", "{}/", " {} "]))
def test_a_resource_id_keeps_its_spelling_and_gives_its_type(levels, case, form):
    arm_id = f"{GROUP}/providers/Microsoft.Web" + "".join(f"/t{n}/{name}" for n, name in enumerate(levels))
    kind = "/".join(["Microsoft.Web", *(f"t{n}" for n in range(len(levels)))])
    parsed = ids.resource_id(form.format(case(arm_id)), kind)
    assert str(parsed) == case(arm_id)
    assert (parsed, ids.resource_type(parsed), ids.scope(arm_id)) == (arm_id, kind, parsed)


@pytest.mark.parametrize(
    ("arm_id", "kind"),
    [
        (
            f"{VM}/providers/Microsoft.Insights/diagnosticSettings/logs",
            "Microsoft.Insights/diagnosticSettings",
        ),
        (f"{GROUP}/providers/Microsoft.Web/sites/providers", "Microsoft.Web/sites"),
        (VM.replace("/prod/", "/providers/"), "Microsoft.Compute/virtualMachines"),
    ],
)
def test_the_type_follows_the_last_provider(arm_id, kind):
    assert ids.resource_type(ids.resource_id(arm_id)) == kind


@pytest.mark.parametrize(
    "tail",
    ["/../x", "/a/..", "?x=1", "#x", "%2F", "\\x", "/a", "//a/b", "\0", "/providers/Microsoft.Insights"],
)
def test_an_id_that_would_lead_elsewhere_is_refused(tail):
    for parse in (ids.resource_id, ids.scope):
        with pytest.raises(ValueError, match="looks like"):
            parse(VM + tail)


@given(near_misses())
def test_an_accepted_scope_is_exactly_the_path_that_is_requested(text):
    try:
        scope = ids.scope(text)
    except ValueError:
        scope = ids.scope(VM)
    url = httpx.URL("https://arm.invalid" + scope)
    assert (url.host, url.path, url.query, url.fragment) == ("arm.invalid", str(scope), b"", "")


@given(guids, cases, st.sampled_from(["", SUBSCRIPTION, GROUP]))
def test_a_role_is_its_final_guid(guid, case, scope):
    role = ids.role(case(f"{scope}/providers/Microsoft.Authorization/roleDefinitions/{guid}"))
    assert (role.guid, role, hash(role)) == (guid, ids.role(guid), hash(ids.role(guid)))
    assert role == ids.role_definition_id(scope, guid)
    assert role != ids.role("Reader")


@given(st.text(min_size=1) | st.sampled_from([".", "..", "a/b", "o'brien#&+?%"]))
def test_text_stays_text_in_a_path_and_in_a_filter(text):
    url = httpx.URL(f"https://graph.invalid/users/{ids.segment(text)}/manager")
    assert (url.path, url.raw_path.count(b"/")) == (f"/users/{text}/manager", 3)
    quoted = re.fullmatch(r"mail eq '((?:[^']|'')*)'", ids.equals(mail=text))
    assert quoted[1].replace("''", "'") == text


@given(lengths)
def test_a_duration_survives_its_spelling(length):
    text = spelling.format_duration(length)
    in_seconds = Duration(f"PT{length.total_seconds():.0f}S")
    assert spelling.parse_duration(text) == length
    assert (in_seconds, hash(in_seconds)) == (text, hash(Duration(text)))
    assert in_seconds != spelling.format_duration(length + timedelta(seconds=1))


@given(st.tuples(*[st.integers(0, 9999)] * 5))
def test_a_duration_is_the_sum_of_its_parts(parts):
    units = dict(zip(["weeks", "days", "hours", "minutes", "seconds"], parts, strict=True))
    assert spelling.parse_duration("P{}W{}DT{}H{}M{}S".format(*parts)) == timedelta(**units)


@pytest.mark.parametrize(
    ("text", "why"),
    [
        *((text, "years or months") for text in ("P1Y", "P6M", "P1Y2M3D", "P0.5Y")),
        *((text, "not an ISO 8601") for text in ("", "P", "PT", "P1DT", "-P1D", "8h", "PERMANENT", "P١D")),  # noqa: RUF001
        ("P9999999999D", "too long"),
        (f"PT{'9' * 400}S", "too long"),
    ],
    ids=lambda value: value[:20],
)
def test_a_bad_duration_is_explained(text, why):
    with pytest.raises(ValueError, match=why):
        spelling.parse_duration(text)


@given(moments, zones)
def test_an_instant_is_the_same_in_any_zone_and_with_any_fraction(moment, zone):
    here, there = Instant(moment.isoformat()), Instant(moment.astimezone(zone).isoformat())
    assert (here, hash(here), here.moment) == (there, hash(there), moment)
    assert here == spelling.format_time(moment)
    assert here == moment.astimezone(UTC).strftime("%Y-%m-%dT%H:%M:%S.1234567Z")
    assert here != spelling.format_time(moment + timedelta(seconds=1))


@pytest.mark.parametrize(
    "text", ["2030-01-31", "2030-01-31T09:00", "2030-02-30T09:00Z", "0001-01-01T00:00+14:00"]
)
def test_a_time_that_names_no_moment_is_refused(text):
    with pytest.raises(ValueError, match="with an offset"):
        spelling.parse_time(text)


@given(st.text() | near_misses())
def test_a_parser_answers_or_quotes_what_it_refuses(text):
    for parse in PARSERS:
        try:
            parse(text)
        except ValueError as refusal:
            assert str(refusal).startswith(f"'{text}' ")  # noqa: PT017


@given(st.text() | near_misses())
def test_any_text_equals_itself(text):
    for kind in (Caseless, Region, Duration, Instant, ids.Role):
        assert len({kind(text), kind(text)}) == 1


@pytest.mark.parametrize("parse", PARSERS)
@pytest.mark.parametrize("unit", ["PY", "9", "/a", " ", "/roleDefinitions"])
def test_a_huge_text_is_refused_by_its_length_and_not_echoed(parse, unit):
    with pytest.raises(ValueError, match=r"^a text of [\d,]+ characters is too long for [a-z ]+$"):
        parse(unit * 100_000 + "\n")


@pytest.mark.parametrize("unit", ["/a", "/providers/a.b/c/d", "/providers/a.b", "/" + "a." * 100, "/."])
def test_an_id_built_to_make_a_pattern_backtrack_is_refused(unit):
    """Were the pattern ambiguous, this would never end."""
    with pytest.raises(ValueError, match="is not a scope"):
        ids.scope(VM + unit * (1800 // len(unit)) + "?")
