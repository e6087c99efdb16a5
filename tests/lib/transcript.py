"""transcript.py PAGE LEAST: runs the commands that a page shows, and compares their output.

A transcript is a `console` block in Markdown, or an example in a manual page that starts with a
prompt. All commands of a page run in one shell. Empty lines of output are not shown.
"""
import difflib
import re
import subprocess
import sys
from pathlib import Path

ROFF = {r"\-": "-", r"\(aq": "'", r"\(dq": '"', r"\(ti": "~", r"\(ha": "^", r"\&": "", r"\e": "\\"}


def shown_in(page):
    text = Path(page).read_text()
    if page.endswith(".md"):
        return "".join(re.findall(r"^```console\n(.*?)^```$", text, re.S | re.M))
    examples = "".join(re.findall(r"^\.EX\n(\$ .*?)^\.EE$", text, re.S | re.M))
    return re.sub("|".join(map(re.escape, ROFF)), lambda match: ROFF[match[0]], examples)


def run(commands):
    script = 'for command; do echo "\\$ $command"; eval "$command"; echo; done'
    output = subprocess.run(["bash", "-c", script, "bash", *commands], stdin=subprocess.DEVNULL,
                            stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True).stdout
    return [line for line in output.splitlines() if line.strip()]


def main(page, least):
    shown = shown_in(page).splitlines()
    commands = [line[2:] for line in shown if line.startswith("$ ")]
    assert len(commands) >= int(least), f"only {len(commands)} commands were found"
    sys.exit("\n".join(difflib.unified_diff(shown, run(commands), page, "run", lineterm="")) or 0)


if __name__ == "__main__":
    main(*sys.argv[1:])
