"""Every Python block and every `manyview` line in the manual runs."""

import doctest
import os
import re
from pathlib import Path

import pytest

import manyview as mv
from tests.conftest import run

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


def examples(page):
    for language, code in re.findall(r"```(python|sh)\n(.*?)```", page.read_text(), re.DOTALL):
        parts = [code] if language == "python" else re.findall("(?m)^manyview (.*)", code)
        yield from ((language, part) for part in parts)


@pytest.mark.parametrize("page", [page for page in PAGES if any(examples(page))], ids=lambda page: page.name)
def test_the_examples_run(page, folder, request):
    if page.name == "pictures.md":
        (folder / "stamps").symlink_to(os.environ.get("STAMPS") or pytest.skip("needs Tux Paint's stamps in STAMPS"))
    if re.search(r'datasets\.(fetch|load)\("', page.read_text()):
        (folder / "data").symlink_to(request.getfixturevalue("real"))
    names = {}
    for language, code in examples(page):
        if language == "python":
            exec(code, names)
        else:
            assert run(code).stdout


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_links_lead_somewhere(page):
    for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / file if file else page
        assert target.exists(), file
        if anchor:
            headings = re.findall(r"(?m)^#+ (.*)", target.read_text())
            assert anchor in [re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings]


@pytest.mark.parametrize("documented", [mv.AutoCluster, mv.JWHMSC, mv.MvLNet, mv.Matcher, mv.baselines])
def test_the_docstrings_examples_run(documented):
    example = doctest.DocTestParser().get_doctest(documented.__doc__, {}, documented.__name__, None, None)
    failed, attempted = doctest.DocTestRunner().run(example)
    assert (failed, attempted > 0) == (0, True)
