import pytest

from varsure.core.arguments import Parser


@pytest.fixture
def parse():
    parser = Parser()
    command = parser.add_subparsers().add_parser("run")
    command.add_argument("table")
    add = command.add_argument_group().add_argument
    add("--subgroup")
    add("--methods", nargs="+", default=["all"])
    add("--censored", nargs="+", action="extend")
    return lambda *words: parser.parse_args(["run", *words])


def test_a_flag_that_is_given_twice_adds_up_or_is_refused(parse, capsys):
    assert parse("t", "--methods", "a", "--methods", "b", "c").methods == ["a", "b", "c"]
    assert parse("t", "--subgroup", "a", "--subgroup", "a").subgroup == "a"
    with pytest.raises(SystemExit):
        parse("t", "--subgroup", "a", "--subgroup", "b")
    assert "--subgroup: is given twice" in capsys.readouterr().err


def test_the_table_may_follow_the_censored_labels(parse, tmp_path):
    (table := tmp_path / "table.csv").touch()
    arguments = parse("--censored", "-1", "2", str(table), "--censored", "3")
    assert (arguments.table, arguments.censored) == (str(table), ["-1", "2", "3"])
