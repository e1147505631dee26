import re
from pathlib import Path

from relrl import limits


def test_the_page_lists_every_limit_with_its_default():
    page = (Path(__file__).parents[1] / "docs" / "limits.md").read_text(encoding="utf-8")
    listed = dict(re.findall(r"^\| `(\w+)` \| ([\d,]+) \|", page, re.MULTILINE))
    declared = [limit for limit in vars(limits).values() if isinstance(limit, limits.Limit)]
    assert listed == {limit.name.upper(): f"{limit.default:,}" for limit in declared}
