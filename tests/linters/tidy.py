"""tidy.py BUILD [OPTION...]: runs clang-tidy on each source that changed since it last passed."""

import concurrent.futures
import functools
import hashlib
import json
import os
import pathlib
import re
import shlex
import subprocess
import sys

ROOT = pathlib.Path(__file__).resolve().parents[2]


@functools.cache
def own_includes(path: pathlib.Path) -> list[pathlib.Path]:
    names = re.findall(r'#\s*include\s*"(.*?)"', path.read_text("utf-8"))
    candidates = (folder / name for name in names for folder in (path.parent, ROOT, ROOT / "gst"))
    return [candidate.resolve() for candidate in candidates if candidate.is_file()]


def fingerprint(source: pathlib.Path, command: list[str]) -> str:
    """Of all that the verdict depends on, system headers aside."""
    paths = [source]
    for path in paths:
        paths.extend(header for header in own_includes(path) if header not in paths)
    paths.extend(folder / ".clang-tidy" for folder in source.parents)
    contents = (path.read_bytes() for path in paths if path.exists())
    return hashlib.sha256(b"\0".join([repr(command).encode(), *contents])).hexdigest()


def check(build: pathlib.Path, options: list[str], source: pathlib.Path, compiler: str) -> bool:
    # The flags that change what the code means; gcc's others may be unknown to clang.
    words = shlex.split(compiler.replace("-isystem ", "-isystem"))
    flags = [word for word in words if re.match(r"-(I|D|std=|m|isystem)", word)]
    flags = [re.sub("^-I/", "-isystem/", flag) for flag in flags]
    command = ["clang-tidy", "--quiet", *options, str(source), "--", *flags]
    stamp = build / "tidy" / fingerprint(source, command)
    if stamp.exists():
        return True
    done = subprocess.run(command, cwd=build, capture_output=True, text=True)
    if done.returncode == 0:
        stamp.touch()
    else:
        print(done.stdout or done.stderr, end="", flush=True)
    return done.returncode == 0


def main() -> int:
    build = pathlib.Path(sys.argv[1]).resolve()
    (build / "tidy").mkdir(exist_ok=True)
    entries = json.loads((build / "compile_commands.json").read_text("utf-8"))
    commands = {(build / entry["file"]).resolve(): entry["command"] for entry in entries}
    sources = {path: command for path, command in commands.items() if build not in path.parents}
    with concurrent.futures.ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        verdicts = list(pool.map(functools.partial(check, build, sys.argv[2:]), sources,
                                 sources.values()))
    return 0 if all(verdicts) else 1


if __name__ == "__main__":
    sys.exit(main())
