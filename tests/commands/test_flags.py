from argparse import ArgumentParser

import pytest

from varsure.cli import COMMANDS, main
from varsure.commands.flags import add_flags
from varsure.core.base_settings import checked
from varsure.services.requests import Analyze


def parse(*words):
    add_flags(parser := ArgumentParser(), Analyze)
    return checked(Analyze, vars(parser.parse_args(["t", "--target", "y", "--out", "o", *words])))


def test_a_flag_that_is_given_twice_adds_up_or_is_refused(capsys):
    assert parse("--methods", "a", "--methods", "b", "c").methods == ("a", "b", "c")
    assert parse("--subgroup", "a", "--subgroup", "a").subgroup == "a"
    with pytest.raises(SystemExit):
        parse("--subgroup", "a", "--subgroup", "b")
    assert "--subgroup: is given twice" in capsys.readouterr().err


def test_flags_and_arguments_make_the_same_request():
    typed = parse(
        *("--cost", "a=b=2.5", "--panel", "5", "c", "d", "--panel", "1", "e", "--no-header"),
        *("--together", "f", "g", "--missing", "h=9", "h=-1", "--horizon", "365", "--keep", "2"),
    )
    given = {"cost": {"a=b": 2.5}, "panel": [(5, ["c", "d"]), (1, "e")], "header": False, "keep": 2}
    given |= {"together": [["f", "g"]], "missing": {"h": [9, -1]}, "horizon": 365}
    assert typed == Analyze(table="t", target="y", out="o", **given)


@pytest.mark.parametrize("command", COMMANDS)
def test_each_command_explains_its_flags(command, capsys):
    with pytest.raises(SystemExit, match="0"):
        main([command, "--help"])
    said = capsys.readouterr().out
    assert f"usage: varsure {command}" in said
    assert "None\n" not in said
