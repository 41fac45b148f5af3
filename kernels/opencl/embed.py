#!/usr/bin/env python3
"""Turns an OpenCL C file, with the project's headers that it includes, into a C string."""

import re
import sys
from pathlib import Path

INCLUDE = re.compile(r'#include "([^"]+)"')


def expand(path: Path, root: Path, seen: list[Path]) -> list[str]:
    """Returns the file's lines with each header in place of its first #include."""
    if path in seen:
        return []
    seen.append(path)
    lines = [f'#line 1 "{path.name}"']
    for number, line in enumerate(path.read_text(encoding="utf-8").splitlines(), start=1):
        included = INCLUDE.match(line)
        if included:
            lines += expand(root / included[1], root, seen)
            lines.append(f'#line {number + 1} "{path.name}"')
        else:
            lines.append("" if line == "#pragma once" else line)
    return lines


def quote(line: str) -> str:
    escaped = line.replace("\\", "\\\\").replace('"', '\\"').replace("?", "\\?")
    return f'    "{escaped}\\n"'


def main(root: str, source: str, output: str, depfile: str) -> None:
    seen: list[Path] = []
    lines = expand(Path(source).resolve(), Path(root).resolve(), seen)
    name = "nb_cl_source_" + Path(source).stem.replace("-", "_")
    text = f"const char {name}[] =\n" + "\n".join(map(quote, lines)) + ";\n"
    Path(output).write_text(text, encoding="utf-8")
    needs = " ".join(str(path).replace(" ", "\\ ") for path in seen)
    Path(depfile).write_text(f"{output}: {needs}\n", encoding="utf-8")


if __name__ == "__main__":
    main(*sys.argv[1:])
