"""memory.py FILE...: memory of a computed size must come from h5mount/budget.h.

The folders named here decide how much is read or kept, so an allocation in them can grow with the
input. One that cannot says so in a comment before it, which starts "Bounded by".
"""
import re
import sys
from pathlib import Path

FOLDERS = re.compile(r"src/(convention|join|step|tree|view)/")
ALLOCATION = re.compile(r"\b(?:g_(?:try_)?(?:malloc0?|new0?|realloc|renew)|malloc|calloc|realloc)"
                        r"\((?!\w+, 1\)|sizeof \*\w+\))")


def faults(path):
    text = Path(path).read_text()
    for found in ALLOCATION.finditer(text):
        statement = max(text.rfind(end, 0, found.start()) for end in ";{}")
        if "/* Bounded by " not in text[statement:found.start()]:
            line = text.count("\n", 0, found.start()) + 1
            yield f"{path}:{line}: take this memory from budget.h, or say what it is bounded by"


found = [fault for path in sys.argv[1:] if FOLDERS.match(path) for fault in faults(path)]
sys.exit("\n".join(found) or None)
