"""The answers that differ from the released ones on purpose. corrected.tsv describes its lines."""
import collections
import dataclasses
import fnmatch
import glob
import hashlib
import os
import re

NO_REASON = "?"
EXAMPLES = 3
EXCERPT = 70
VIEWS = r"meta\.json|csv|tsv|txt|raw|npy|parquet|png|svg"


def outcome_of(what, answer):
    if answer is None:
        return "none"
    if isinstance(answer, str) and re.fullmatch("E[A-Z0-9]+", answer):
        return answer
    if what.endswith("exit status"):
        return f"exit {answer}"
    return f"exit {answer[0]}" if re.search("streamed|h5cat", what) and answer[0] else "answer"


def kind_of(path, what):
    """A question without the names and values that are particular to a file."""
    if not what.endswith("bytes"):
        return re.sub(r"^(-i|default|folder) |(?<=user\.)(?!h5\.).*", "", what, flags=re.S)
    name = os.path.basename(path)
    if re.match(r"\.(table|contents|attributes)\b", name):
        return name
    if found := re.search(r"@(fields=)?(.*=)?.*?(\.\.)?\.csv$", name, re.S):
        if found[1] or found[2]:
            return f"x@{found[1] or 'COLUMN='}VALUE{found[3] or ''}.csv"
    found = re.search(rf"(@[-\w:,@]*)?\.({VIEWS})$", name, re.A)
    return f"x{found[0] if found else ''}"


class Change:
    def __init__(self, source, path, what, before, after):
        self.source, self.path, self.what = source, path, what
        self.before, self.after = before, after
        self.kind = kind_of(path, what)
        self.outcome = f"{outcome_of(what, before)} to {outcome_of(what, after)}"

    def excerpts(self):
        """Both answers, from a little before where they part."""
        texts = [ascii(answer[1:] if self.what.endswith("bytes") and isinstance(answer, tuple)
                       else answer) for answer in (self.before, self.after)]
        start = max(len(os.path.commonprefix(texts)) - EXCERPT // 2, 0)
        return ["..." * bool(start) + text[start:start + EXCERPT] for text in texts]

    def __str__(self):
        return "{!a} ({})\n  was {}\n  is  {}".format(f"{self.source}:{self.path}:{self.what}",
                                                      self.outcome, *self.excerpts())


def pin_of(changes):
    answers = sorted(ascii((each.source, each.path, each.what, each.after)) for each in changes)
    return f"{len(changes)}:{hashlib.sha256(ascii(answers).encode()).hexdigest()[:10]}"


@dataclasses.dataclass
class Line:
    reason: str
    files: str
    kind: str
    outcome: str
    pins: list
    comments: list

    def select(self, changes):
        """The changes of one source that the line speaks of, whatever their answers are."""
        return [each for each in changes if self.outcome == each.outcome
                and self.kind in ("*", each.kind) and fnmatch.fnmatchcase(each.source, self.files)]

    def __str__(self):
        count = sum(int(pin.split(":")[0]) for pin in self.pins)
        fields = self.reason, self.files, self.kind, self.outcome, str(count), " ".join(self.pins)
        return "\n".join([*self.comments, "\t".join(fields)])


def read(text):
    """Returns the file's head, which ends at its first empty line, and its lines."""
    head, _, body = text.partition("\n\n")
    if any(not row.startswith("#") for row in head.splitlines()):
        raise ValueError("an empty line must follow the comment at its head")
    lines, comments = [], []
    for row in filter(None, body.splitlines()):
        if row.startswith("#"):
            comments.append(row)
            continue
        fields = row.split("\t")
        if len(fields) != 6 or not re.fullmatch(r"(\d+:[0-9a-f]{10} ?)+", fields[5]):
            raise ValueError(f"this line lacks a field or its pins: {row[:200]}")
        if fields[0].strip() in ("", NO_REASON):
            raise ValueError(f"this line lacks a reason: {row[:200]}")
        lines.append(Line(*fields[:4], fields[5].split(), comments))
        if str(lines[-1]).split("\t")[-2] != fields[4]:
            raise ValueError(f"this line's count is not that of its pins: {row[:200]}")
        comments = []
    return head.rstrip("\n"), lines


def judge(lines, changes, unvisited):
    """Returns the changes that no line pins, the lines less their stale pins, and the stale lines.

    `changes` has a list for each source. A pin may belong to one of the `unvisited` sources.
    """
    pinned, kept, stale = set(), [], []
    for line in lines:
        used = []
        for selected in map(line.select, changes.values()):
            if selected and (pin := pin_of(selected)) in line.pins:
                used.append(pin)
                pinned.update(selected)
        if sorted(used) == sorted(line.pins) or fnmatch.filter(unvisited, line.files):
            kept.append(line)
        else:
            stale.append(line)
            kept += [dataclasses.replace(line, pins=used)] if used else []
    return [each for some in changes.values() for each in some if each not in pinned], kept, stale


def files_pattern(sources):
    start = os.path.commonprefix(sources)
    return re.sub("[^ -~]", "?", glob.escape(start)) + "*" * (len(sources) > 1)


def examples_of(changes):
    """They are spread over the group, so that they come from different files if it has several."""
    chosen = changes[::-(-len(changes) // EXAMPLES)]
    return [f"# {row}" for each in chosen for row in str(each).splitlines()]


def propose(unpinned, changes):
    """Covers changes with few lines: the largest group of one file or of one kind comes first."""
    while unpinned:
        groups = collections.defaultdict(list)
        for each in unpinned:
            groups[None, each.kind, each.outcome].append(each)
            groups[each.source, "*", each.outcome].append(each)
        (_, kind, outcome), group = max(groups.items(), key=lambda item: len(item[1]))
        sources = sorted({each.source for each in group})
        line = Line(NO_REASON, files_pattern(sources), kind, outcome, [], examples_of(group))
        line.pins = [pin_of(line.select(changes[source])) for source in sources]
        yield line
        covered = set(group)
        unpinned = [each for each in unpinned if each not in covered]


def written(head, lines):
    return "\n\n".join([head, *map(str, lines)]) + "\n"
