"""Runs a command on a terminal: terminal.py COMMAND [KEYS AWAITED]...

It types each KEYS in turn, and waits until the output has the pattern AWAITED. If that starts with
`log:`, the rest is awaited in the mount's log.
"""
import os
import pty
import re
import select
import signal
import sys
import time
from pathlib import Path

PATIENCE_SECONDS = 30


def await_pattern(terminal, pattern):
    shown, deadline = "", time.monotonic() + PATIENCE_SECONDS
    while not re.search(pattern.removeprefix("log:"), Path(os.environ["LOG"]).read_text()
                        if pattern.startswith("log:") else shown):
        if time.monotonic() > deadline:
            sys.exit(f"no {pattern!r} in {shown[-2000:]!r}")
        if select.select([terminal], [], [], 0.05)[0]:
            shown += os.read(terminal, 1 << 16).decode(errors="replace")


def main(command, *dialogue):
    child, terminal = pty.fork()
    if child == 0:
        signal.signal(signal.SIGINT, signal.SIG_DFL)
        os.execve("/bin/sh", ["sh", "-c", f"exec {command}"],
                  {"PATH": os.environ["PATH"], "TERM": "vt100", "LESSHISTFILE": "-"})
    try:
        for keys, pattern in zip(dialogue[::2], dialogue[1::2]):
            os.write(terminal, keys.encode())
            await_pattern(terminal, pattern)
    finally:
        os.kill(child, signal.SIGKILL)
        os.waitpid(child, 0)


main(*sys.argv[1:])
