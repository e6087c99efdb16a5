"""terminal.py COMMAND...: runs it on a terminal, and prints the bytes that the terminal got."""
import os
import pty
import select
import sys
import termios

PATIENCE_SECONDS = 60
# Every byte of ASCII that is no letter or digit and may be in a name, and then what is worse.
HOSTILE_ENDS = [bytes([byte]) + b"z" for byte in range(1, 128)
                if not chr(byte).isalnum() and chr(byte) != "/"] + [
    b"`>ran`", b"$(>ran)", b";>ran;", b"\n>ran\n", b"'`>ran`'", b'"$(>ran)"', b"\\`>ran`", b"!!",
    b"${x[$(>ran)]}", b"{a,b}", b"'", b'"', b"\\", b"\x1b]0;title\x07", b"\xc2\x9b2J", b"\x9b2J",
    b"\xff\xc3", b"\xc3'`>ran`", "é温 度".encode(), "\u2028".encode()]


class Terminal:
    def __init__(self, command, environment=os.environ):
        self.child, self.fd = pty.fork()
        if self.child == 0:
            modes = termios.tcgetattr(0)
            modes[1] &= ~termios.OPOST
            termios.tcsetattr(0, termios.TCSANOW, modes)
            os.execvpe(command[0], command, environment)

    def type(self, keys):
        os.write(self.fd, keys)

    def read(self, until=None):
        """What it shows up to `until`, or else until the program ends."""
        shown = b""
        while not (until and shown.endswith(until)):
            if not select.select([self.fd], [], [], PATIENCE_SECONDS)[0]:
                raise TimeoutError(shown)
            try:
                shown += os.read(self.fd, 65536)
            except OSError:
                if until:
                    raise EOFError(shown) from None
                break
        return shown

    def close(self):
        status = os.waitpid(self.child, 0)[1]
        os.close(self.fd)
        return os.waitstatus_to_exitcode(status)


if __name__ == "__main__":
    terminal = Terminal(sys.argv[1:])
    sys.stdout.buffer.write(terminal.read())
    sys.exit(terminal.close())
