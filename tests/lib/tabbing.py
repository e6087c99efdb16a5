"""tabbing.py LOCALE KEYS OUTPUT...: types into a real bash on a terminal, and presses Enter.

Each command must write its OUTPUT, and none may make the file `ran`. A pair whose KEYS have %03d
stands for one with each of the hostile names, whose number is then the output.
"""
import os
import sys
from pathlib import Path

from terminal import HOSTILE_ENDS, Terminal

PROMPT = b"<ready>"
Path("bashrc").write_text(f"""
source /usr/share/bash-completion/bash_completion
source "$TESTS/../mnt-scripts/completion.bash"
unset HISTFILE
PS1= PS2='{PROMPT.decode()}' PROMPT_COMMAND='printf "{PROMPT.decode()}"'
""")
locale, *pairs = map(os.fsencode, sys.argv[1:])
cases = []
for keys, output in zip(pairs[::2], pairs[1::2]):
    cases += ([(keys % number, b"%d" % number) for number in range(len(HOSTILE_ENDS))]
              if b"%03d" in keys else [(keys, output)])
bash = Terminal(["bash", "--rcfile", "bashrc", "-i"],
                {**os.environ, "INPUTRC": "/dev/null", "TERM": "dumb", "LC_ALL": locale})
bash.read(PROMPT)
for keys, output in cases:
    Path("output").write_bytes(b"")
    bash.type(keys + b" >output\n")
    shown = bash.read(PROMPT)
    assert not Path("ran").exists(), (keys, shown)
    assert Path("output").read_bytes() == output + b"\n", (keys, shown)
    assert b"\x1b" not in shown and b"\x9b" not in shown, (keys, shown)
bash.type(b"exit\n")
bash.read()
bash.close()
