"""What is asked of a mount. A question is a path in it, and what to find out about that path.

Only the released program is explored. The current one is asked the same questions, so nothing here
depends on what it says of a size that it has not measured. Times are not compared.
"""
import csv
import errno
import glob
import hashlib
import math
import os
import re
import stat
import subprocess

# Some public files declare terabytes that were never written.
MOST_BYTES = 2 << 20
LONGEST_TEXT = 32 * MOST_BYTES
MOST_VALUES = 4 * LONGEST_TEXT
TEXTS = (".csv", ".tsv")
# So much of an answer is kept beside its hash, to show how it has changed.
SHOWN_BYTES = 1024
# Every listed name is read, but for these views. They, and the names that are not listed, are read
# for a sample: the first of those objects in a file that are alike in type, axes and storage.
COSTLY_VIEWS = (".txt", ".parquet", ".png", ".svg")
ABSENT = errno.errorcode[errno.ENOENT]

SELECTIONS = ("@T.csv", "@0.csv", "@-1.tsv", "@::2.raw", "@:,1:3.npy", "@1:@T@index.csv",
              "@index.csv", "@decoded.csv", "@0:2.meta.json", "@:9@long.csv", "@:9@header.csv",
              "@::-2.txt", "@1:4.parquet", "@:9@interpreted.csv", "@:9@stored.csv", "@:9@wide.csv")
WHOLE_VIEWS = (".tsv", ".raw", ".npy", ".txt", ".parquet", ".png", "@log.png", ".svg", "@stats.csv")
GROUP_VIEWS = (".table.tsv", ".table@1:3@index.csv", ".table@decoded.csv", ".table.txt",
               ".table.npy", ".contents.tsv", ".attributes.tsv")
WHOLE_GROUP_VIEWS = (".table.parquet", ".table.svg", ".table@stats.csv")
CATALOGUES = (".contents.csv", ".attributes.csv")
UNLISTED_ATTRIBUTES = ("user.h5.convention", "user.h5.omitted")
KIND_ATTRIBUTES = ("user.h5.type", "user.h5.layout", "user.h5.filters", "user.h5.convention")


def attempt(call, *arguments):
    try:
        return call(*arguments)
    except OSError as error:
        return errno.errorcode[error.errno]


def digest(data):
    return data[:SHOWN_BYTES], hashlib.sha256(data).hexdigest()[:16]


def bytes_of(path):
    with open(path, "rb") as file:
        return os.fstat(file.fileno()).st_size, *digest(file.read(MOST_BYTES))


def output_of(*command, cwd=None):
    done = subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, timeout=600,
                          cwd=cwd)
    return done.returncode, *digest(done.stdout)


def status_of(path):
    status = os.lstat(path)
    return stat.filemode(status.st_mode), status.st_ino, status.st_nlink


def count_values(path):
    shape = attempt(os.getxattr, path, "user.h5.shape")
    return math.prod(map(int, re.findall(rb"\d+", shape))) if isinstance(shape, bytes) else 1


def escaped(label):
    return re.sub(r"[,@/=%]|(?<=\.)\.", lambda found: f"%{ord(found[0]):02X}", label)


class Mount:
    """Answers questions, and keeps the answers."""

    def __init__(self, root, source, h5cat):
        self.root, self.source, self.h5cat = root, source, h5cat
        self.answers = {}
        self.kinds_seen = set()

    def find_out(self, path, what):
        place = f"{self.root}/{path}"
        if what.startswith("user."):
            return os.getxattr(place, what)
        if what == "streamed bytes":
            return output_of("head", "-c", str(MOST_BYTES), place)
        # h5cat repeats the path that it is given, and an answer must be the same on every machine.
        if what == "h5cat":
            return output_of(*self.h5cat, f"./{self.source.name}/{path}", cwd=self.source.parent)
        if what == "h5cat -l":
            return output_of(*self.h5cat, "-l", f"./{self.source.name}/", cwd=self.source.parent)
        return {"listing": os.listdir, "status": status_of, "target": os.readlink,
                "xattr names": os.listxattr, "bytes": bytes_of,
                "unlisted bytes": bytes_of}[what](place)

    def ask(self, path, what):
        if (path, what) not in self.answers:
            self.answers[path, what] = attempt(self.find_out, path, what)
        return self.answers[path, what]

    def is_too_long(self, path):
        """An open or a stat may measure all of a text, so one that is huge is only streamed."""
        place = f"{self.root}/{path}"
        texts = [place] if path.endswith(TEXTS) else []
        # A group's table tells no shape, but its columns do.
        if texts and os.path.basename(path).startswith(".table"):
            texts = glob.glob(f"{glob.escape(os.path.dirname(place))}/*.csv")
        if any(count_values(text) > MOST_VALUES for text in texts):
            return True
        status = attempt(os.lstat, place)
        return not isinstance(status, str) and status.st_size > LONGEST_TEXT

    def walk(self, directory=".", descends=True):
        """Asks what a listing shows, and yields each file and directory with whether it is one."""
        names = self.ask(directory, "listing")
        if isinstance(names, str):
            return
        for name in names:
            if name.endswith(COSTLY_VIEWS):
                continue
            path = os.path.normpath(f"{directory}/{name}")
            mode = "-" if self.is_too_long(path) else self.ask(path, "status")[0][0]
            if mode == "l":
                self.ask(path, "target")
            elif mode != "d":
                yield path, False
            elif descends:
                yield from self.walk(path)
        yield directory, True

    def is_sample(self, path, is_directory):
        if is_directory:
            names = re.sub(r"\d+", "", repr(self.ask(path, "listing")))
            kind = names, self.ask(path, "user.h5.convention")
        elif path.endswith(".csv"):
            shape = self.ask(path, "user.h5.shape")
            kind = (isinstance(shape, bytes) and re.sub(rb"\d\d+|[2-9]", b"n", shape),
                    *(self.ask(path, name) for name in KIND_ATTRIBUTES))
        else:
            return False
        is_new = kind not in self.kinds_seen
        self.kinds_seen.add(kind)
        return is_new

    def read(self, path, what="bytes"):
        is_streamed = path.endswith(TEXTS) and self.is_too_long(path)
        self.ask(path, "streamed bytes" if is_streamed else what)

    def read_unlisted(self, path):
        """A name that the released program does not have is free to appear."""
        path = os.path.normpath(path)
        if (path, "bytes") not in self.answers:
            self.read(path, "unlisted bytes")
            if self.answers.get((path, "unlisted bytes")) == ABSENT:
                del self.answers[path, "unlisted bytes"]

    def read_attributes(self, path):
        names = self.ask(path, "xattr names")
        for name in [] if isinstance(names, str) else names:
            if name != "user.h5.error":
                self.ask(path, name)

    def steps_by_column(self, path):
        """Yields steps that name the first columns of a text, and their values in its first row."""
        def first_lines():
            with open(f"{self.root}/{path}", errors="surrogateescape", newline="") as file:
                return [file.readline(4096).replace("\0", "") for _ in range(2)]
        lines = attempt(first_lines)
        if isinstance(lines, str) or not re.match(r"[A-Za-z_]", lines[0]):
            return
        names, values = (next(csv.reader([line]), []) for line in lines)
        yield from (f"@fields={escaped(name)}.csv" for name in names[:1])
        for name, value in list(zip(map(escaped, names), map(escaped, values)))[:3]:
            yield f"@{name}={value}.csv"
            yield f"@{name}={value}...csv"

    def read_other_names(self, path):
        stem = path.removesuffix(".csv")
        endings = [*SELECTIONS]
        if not self.is_too_long(path):
            endings += [*WHOLE_VIEWS, *self.steps_by_column(path)]
        for ending in endings:
            self.read_unlisted(stem + ending)

    def read_group_views(self, path):
        is_short = not self.is_too_long(f"{path}/.table.csv")
        for name in GROUP_VIEWS + (WHOLE_GROUP_VIEWS if is_short else ()):
            self.read_unlisted(f"{path}/{name}")
        self.read_unlisted(f"{path}.csv")

    def explore_names(self):
        """Lists everything, and streams samples."""
        self.ask(".", "h5cat -l")
        for path, is_directory in self.walk():
            if not is_directory and self.is_sample(path, False):
                self.ask(path, "streamed bytes")

    def is_claimed(self, path):
        convention = self.ask(path, "user.h5.convention")
        return isinstance(convention, bytes) and convention != b""

    def explore_conventions(self):
        """What no convention claims is as it is without -i, so it needs no second sample."""
        self.explore_contents(only_claimed=True)

    def explore_contents(self, only_claimed=False):
        for_h5cat = []
        for path, is_directory in self.walk():
            if not is_directory:
                self.read(path)
            is_sample = self.is_sample(path, is_directory)
            if is_directory or path.endswith(".csv") or path.endswith(".meta.json"):
                self.read_attributes(path)
            if not is_sample or only_claimed and not is_directory and not self.is_claimed(path):
                continue
            for name in UNLISTED_ATTRIBUTES:
                self.ask(path, name)
            if is_directory:
                self.read_group_views(path)
            elif not path.endswith(".table.csv"):
                self.read_other_names(path)
                for_h5cat += [] if self.is_too_long(path) else [path]
        for name in CATALOGUES:
            self.read_unlisted(name)
        for path in for_h5cat[:1]:
            self.ask(path, "h5cat")

    def explore_folder(self):
        """The HDF5 files in a folder have mounts of their own, so they are not entered."""
        for path, is_directory in self.walk(descends=False):
            if not is_directory:
                self.read(path)
        for name in CATALOGUES:
            self.read_unlisted(name)
