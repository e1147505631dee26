from concurrent.futures import ThreadPoolExecutor

import pytest

from relrl import limits
from relrl.errors import InputError, LimitError
from relrl.parsing import Source, read
from tests.parsing.texts import FERRY, NURSERY, fault, marked, model, parse, ppddl, prefix, rddl

SAMPLES = pytest.mark.parametrize("sample", [NURSERY, FERRY], ids=["rddl", "ppddl"])
FORMS = {
    "byte-order mark": lambda data: b"\xef\xbb\xbf" + data,
    "CRLF": lambda data: data.replace(b"\n", b"\r\n"),
    "CR": lambda data: data.replace(b"\n", b"\r"),
    "no last line end": bytes.rstrip,
    "Latin-1 comment": lambda data: data.replace(b"every", b"\xe9v\x85ry"),
    "no-break spaces": lambda data: data.replace(b"  ", "\u00a0\t".encode()),
}


def meaning(task):
    return (
        task.types,
        task.facts,
        [(cpf.expression, cpf.position.line) for cpf in task.cpfs.values()],
        [(schema.precondition.text, schema.effect, schema.position.line) for schema in (task.schemas or {}).values()],
    )


def halves(sample):
    """The domain and the problem."""
    return [Source(f"{name}.txt", text) for name, text in zip("dp", sample.read_text().split("\n\n", 1), strict=True)]


@SAMPLES
@pytest.mark.parametrize("form", FORMS)
def test_the_form_of_a_file_or_text_changes_nothing(sample, form, tmp_path):
    data = FORMS[form](sample.read_bytes())
    (tmp_path / "task").write_bytes(data)
    expected = meaning(parse([read(sample)]))
    assert meaning(parse([read(tmp_path / "task")])) == expected
    assert meaning(model(data.decode(errors="replace"))) == expected


@SAMPLES
def test_files_come_in_any_order(sample):
    assert meaning(parse(halves(sample)[::-1])) == meaning(parse([read(sample)]))


@SAMPLES
def test_half_a_task_names_the_missing_half(sample):
    domain, problem = halves(sample)
    with pytest.raises(InputError, match=r"d\.txt.* no (instance|problem)"):
        parse([domain])
    with pytest.raises(InputError, match=r"p\.txt.* no domain"):
        parse([problem])


@SAMPLES
def test_a_file_given_twice_is_refused(sample):
    with pytest.raises(InputError, match="already defined"):
        parse([read(sample), read(sample)])


@pytest.mark.parametrize(
    "text", [rddl() + "instance j { domain = d; }", ppddl() + "(define (problem j) (:domain d))"], ids=["rddl", "ppddl"]
)
def test_one_of_several_problems_is_chosen_by_name(text):
    assert model(text, "j").problem == "j"
    assert "'i' and 'j'" in fault(text).message
    with pytest.raises(InputError, match="named 'k'"):
        model(text, "k")


def test_languages_cannot_be_mixed():
    with pytest.raises(InputError, match="one language"):
        parse([halves(NURSERY)[0], halves(FERRY)[1]])


@pytest.mark.parametrize("text", ["", " \n", "// nothing", "; nothing"])
def test_an_empty_file_is_refused(text):
    assert "empty" in fault(text).message


def test_text_in_neither_language_is_refused():
    assert "Did you mean 'domain'?" in fault("domian d {}").message
    assert "UTF-16" in fault(rddl().encode("utf-16").decode(errors="replace")).message


@pytest.mark.parametrize("name", ["absent", ".", "nul\0"])
def test_an_unreadable_path_is_refused(name, tmp_path):
    with pytest.raises(InputError, match="Cannot read"):
        read(tmp_path / name)


def test_a_file_or_text_past_the_size_limit_is_refused(monkeypatch):
    monkeypatch.setenv(limits.FILE_SIZE.variable, "100")
    with pytest.raises(LimitError, match=limits.FILE_SIZE.variable):
        read(FERRY)
    with pytest.raises(LimitError, match=limits.FILE_SIZE.variable):
        model(ppddl())


NESTINGS = {
    "brackets": lambda n: rddl("(" * n + "1" + ")" * n),
    "negations": lambda n: rddl("~" * n + "p"),
    "quotients": lambda n: rddl("1" + " / 2" * n),
    "else ifs": lambda n: rddl("if p then 1 else " * n + "0"),
    "sums": lambda n: rddl("sum_{?b : box} " * n + "1"),
    "conditions": lambda n: ppddl(precondition="(not " * n + "(p)" + ")" * n),
    "effects": lambda n: ppddl("(and " * n + ")" * n),
    "types": lambda n: ppddl(sections=f"(:types {' '.join(f't{i} - t{i + 1}' for i in range(n))})"),
}


@pytest.mark.parametrize("kind", NESTINGS)
def test_nesting_is_accepted_up_to_the_limit_and_refused_past_it(kind):
    model(NESTINGS[kind](limits.NESTING.value - 10))
    for depth in (limits.NESTING.value + 1, 10_000):
        with pytest.raises(LimitError, match=limits.NESTING.variable):
            model(NESTINGS[kind](depth))


@pytest.mark.parametrize("operator", "+-*^|")
def test_a_long_chain_is_not_nesting(operator):
    assert len(model(rddl(f" {operator} ".join("p" * 2_000))).reward.expression.operands) == 2_000


@pytest.mark.parametrize(
    ("before", "after"), [("switch (g) { default : ", " }"), ("W(UnnormDiscrete_{?b : box} ", ")")]
)
def test_shorthands_cannot_grow_exponentially(before, after):
    assert prefix(model(rddl(before * 3 + "1" + after * 3)).reward.expression).count("1") >= 8
    with pytest.raises(LimitError, match="written out"):
        model(rddl(before * 50 + "1" + after * 50))


def test_threads_do_not_mix_up_their_texts():
    with ThreadPoolExecutor(4) as pool:
        errors = list(pool.map(fault, [rddl(f"z{i}") for i in range(20)]))
    assert [marked(error) for error in errors] == [f"z{i}" for i in range(20)]
