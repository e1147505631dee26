from lark import Lark

from relrl.parsing import parse_tables


def test_tables_are_built_again_only_if_their_sources_change_or_their_file_is_damaged(tmp_path, monkeypatch):
    monkeypatch.setattr(parse_tables, "_FOLDER", tmp_path)
    built = []

    def words(rules):
        parser = parse_tables.kept_parser("list", rules, lambda: built.append(rules) or Lark(rules, parser="lalr"))
        return parser.parse("aab").children

    one, other = 'start: (A | B)+\nA: "a"\nB: "b"', 'start: (A | B)+\nA: /a+/\nB: "b"'
    assert [words(one), words(one), words(other)] == [["a", "a", "b"], ["a", "a", "b"], ["aa", "b"]]
    (tmp_path / "list.json").write_text('{"')
    assert words(other) == words(other) == ["aa", "b"]
    assert built == [one, other, other]
