import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from openkbd.text.terms import slug, term_key


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("Borrow Checker", "borrow-checker"),
        ("C", "c"),
        ("C++", "c-plus-plus"),
        ("C#", "c-sharp"),
        ("Moore’s law", "moores-law"),
        ("../../etc/[[x]]|y", "etc-x-y"),
        ("Straße", "strasse"),
        ("Cafe\u0301", "café"),
        ("机器 学习", "机器-学习"),
        ("हिन्दी भाषा", "हिन्दी-भाषा"),
        ("❤️ --- ?", ""),
        ("界" * 50, "界" * 33),
    ],
)
def test_slug(name, expected):
    assert slug(name) == expected


@pytest.mark.parametrize(
    "spellings",
    [
        "data set, Datasets, data-sets",
        "policy, policies",
        "movie, movies",
        "key, keys",
        "cache, caches",
        "match, matches",
        "class, classes",
        "box, boxes",
        "database, databases",
        "case, cases",
        "virus, viruses",
        "analysis, analyses",
        "hero, heroes",
        "API, APIs",
        "CPU, CPUs",
        "field mouse, field mice",
        "bill of lading, bills of lading",
        "U.S., US",
    ],
)
def test_spellings_of_one_term_share_a_key(spellings):
    assert len({term_key(name) for name in spellings.split(", ")}) == 1


@pytest.mark.parametrize(
    "names",
    [
        "C, C++, C#, CS, CSS",
        "HTTP, HTTPS",
        "new, news",
        "plan, plane",
        "base, basis, bass",
        "1.12, 11.2",
    ],
)
def test_different_terms_keep_different_keys(names):
    assert len({term_key(name) for name in names.split(", ")}) == names.count(",") + 1


@given(st.text())
def test_a_slug_is_a_safe_file_name_that_decides_the_key(name):
    file_name = slug(name)
    assert len(file_name.encode()) <= 100
    assert not re.search(r"[\s./\\\x00-\x1fA-Z]|^-|-$", file_name)
    assert term_key(file_name) == term_key(name)
