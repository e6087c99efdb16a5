"""Finds comparisons in shell tests that pass when the commands in them fail.

The shell drops the status of a substitution in an argument, and its output is then empty. So is
what it is compared with, if that is another one. A bare `! COMMAND` is left to shellcheck.
"""
import re
import sys
from pathlib import Path

# These only make up an expected text.
SUBSTITUTION = r"[$<]\((?!\(|seq |printf |echo |yes )"
RULES = {
    rf'\bassert_(equal|contains) +"{SUBSTITUTION}.*\)" +"{SUBSTITUTION}': "use assert_same_output",
    rf"\b(cmp|diff|assert_lines|assert_cat_gives) .*{SUBSTITUTION}.*\) +(?=<){SUBSTITUTION}":
        "use assert_same_output",
    rf'\[\[ "?{SUBSTITUTION}.*\)"? ==? "?{SUBSTITUTION}': "use assert_same_output",
    rf"""\bassert_equal +"{SUBSTITUTION}.*\)" +(""|'')(\s|$)|\[ -z "?{SUBSTITUTION}""":
        "use assert_prints_nothing or assert_finds_nothing",
    rf'\[\[ "?{SUBSTITUTION}.*\)"? != [^&]*\]\]': "assign the output first",
}


def faults_in(path):
    command = ""
    for number, line in enumerate(Path(path).read_text(errors="replace").splitlines(), 1):
        command += line.removesuffix("\\")
        if line.endswith("\\"):
            continue
        for pattern, remedy in RULES.items():
            if not command.lstrip().startswith("#") and re.search(pattern, command):
                yield f"{path}:{number}: this passes if its commands fail; {remedy}"
        command = ""


sys.exit("\n".join(fault for path in sys.argv[1:] for fault in faults_in(path)) or None)
