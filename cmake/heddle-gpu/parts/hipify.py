"""Translates one target's sources, and the project's headers that they include, from CUDA to HIP.

The only argument is a file of "key=value" lines. PyTorch's hipify does the translating, in a
scratch folder. It reports the names that it chose, and each source goes where the build expects it.
"""

from __future__ import annotations

import contextlib
import hashlib
import io
import os
import re
import sys
import sysconfig
import tempfile
from collections import defaultdict
from pathlib import Path

from torch.utils.hipify import hipify_python

INCLUDE = re.compile(r'^[ \t]*#[ \t]*include[ \t]*(["<])([^">\n]+)[">]', re.MULTILINE)
# Replaces an #include that hipify must not see, because hipify would rename the project's own
# files.
PLACEHOLDER = re.compile(r"@heddle_include_(\d+)@")
FIRST_LINE = "@heddle_first_line@\n"


def normal(path: str | Path) -> Path:
    return Path(os.path.abspath(path))


def is_within(path: Path, folders: list[Path]) -> bool:
    return any(folder in path.parents for folder in folders)


class Project:
    """The files that the sources reach through #include, as far as they are the project's own."""

    def __init__(self, include_folders: list[Path], roots: list[Path]) -> None:
        self.include_folders = include_folders
        self.roots = roots
        # A Python environment inside the project is not part of it.
        self.foreign = [normal(sysconfig.get_path(name)) for name in ("purelib", "platlib")]
        self.foreign.append(normal(sys.prefix) / "include")
        self.texts: dict[Path, str] = {}
        self.includes: dict[Path, list[Path]] = {}

    def find_header(self, includer: Path, bracket: str, name: str) -> Path | None:
        if bracket == '"' and (includer.parent / name).is_file():
            return normal(includer.parent / name)
        for folder in self.include_folders:
            path = normal(folder / name)
            if path.is_file():
                is_own = is_within(path, self.roots) and not is_within(path, self.foreign)
                return path if is_own else None
        return None

    def read(self, path: Path) -> None:
        if path in self.includes:
            return
        headers = self.includes[path] = []

        def hide(match: re.Match[str]) -> str:
            header = self.find_header(path, match[1], match[2])
            if header is None:
                return match[0]
            headers.append(header)
            return f"@heddle_include_{len(headers) - 1}@"

        # As Latin-1, bytes of any encoding come through unchanged.
        text = path.read_text(encoding="latin-1")
        self.texts[path] = INCLUDE.sub(hide, re.sub("^\xef\xbb\xbf", "", text))
        for header in headers:
            self.read(header)

    def reached_from(self, start: Path) -> list[Path]:
        reached = [start]
        for path in reached:
            reached += [each for each in dict.fromkeys(self.includes[path]) if each not in reached]
        return reached


def hipify(texts: dict[Path, str]) -> dict[Path, str]:
    with tempfile.TemporaryDirectory() as scratch:
        folder = os.path.realpath(scratch)
        copies = {path: f"{folder}/{index}{path.suffix}" for index, path in enumerate(texts)}
        for path, copy in copies.items():
            Path(copy).write_text(FIRST_LINE + texts[path] + "\n", encoding="utf-8")
        with contextlib.redirect_stdout(io.StringIO()), contextlib.redirect_stderr(io.StringIO()):
            results = hipify_python.hipify(
                project_directory=folder,
                output_directory=folder,
                extra_files=list(copies.values()),
                hipify_extra_files_only=True,
                is_pytorch_extension=True,
                hip_clang_launch=True,  # Clang takes <<<...>>> as it is.
            )
        return {
            path: Path(results[copy].hipified_path or copy).read_text(encoding="utf-8")
            for path, copy in copies.items()
        }


def quoted(path: Path) -> str:
    return '"' + os.fsencode(path).decode("latin-1") + '"'


def write_if_changed(path: Path, text: str) -> None:
    content = text.encode("latin-1")
    if not path.is_file() or path.read_bytes() != content:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content)


def write_translations(
    project: Project, translated: dict[Path, str], outputs: dict[Path, Path], folder: Path
) -> None:
    changed = {path for path, text in project.texts.items() if translated[path] != as_is(text)}
    # A header is copied only if it, or a header that it includes, was changed by the translation.
    copies = {
        path: folder / "headers" / path.relative_to(path.anchor)
        for headers in project.includes.values()
        for path in headers
        if changed.intersection(project.reached_from(path))
    }

    def finished(path: Path) -> str:
        headers = [quoted(copies.get(header, header)) for header in project.includes[path]]
        text = PLACEHOLDER.sub(lambda match: "#include " + headers[int(match[1])], translated[path])
        return text.replace(FIRST_LINE, f"#line 1 {quoted(path)}\n", 1)

    for header, copy in copies.items():
        write_if_changed(copy, finished(header))
    for source, output in outputs.items():
        # Ninja checks the copied headers before this script writes them, but checks the sources
        # again afterwards. So each source gets a digest that changes whenever one of its headers
        # does.
        reached = "".join(finished(path) for path in project.reached_from(source))
        digest = hashlib.sha256(reached.encode("latin-1")).hexdigest()
        write_if_changed(output, f"{finished(source)}\n// {digest}\n")


def as_is(text: str) -> str:
    """Returns what hipify() gives for a text with nothing to translate."""
    return FIRST_LINE + text + "\n"


def escaped_for_make(path: Path) -> str:
    return re.sub("([ #])", r"\\\1", str(path)).replace("$", "$$")


def main(job_file: Path) -> None:
    job: dict[str, list[Path]] = defaultdict(list)
    for line in os.fsdecode(job_file.read_bytes()).splitlines():
        key, _, value = line.partition("=")
        if value:
            job[key].append(normal(value))

    project = Project(job["include"], job["root"])
    for source in job["source"]:
        project.read(source)
    translated = hipify(project.texts)
    translated.update({path: as_is(project.texts[path]) for path in job["verbatim"]})
    folder = job_file.parent
    write_translations(project, translated, dict(zip(job["source"], job["output"])), folder)

    inputs = " ".join(map(escaped_for_make, project.texts))
    stamp = folder / "done"
    (folder / "inputs.d").write_bytes(os.fsencode(f"{escaped_for_make(stamp)}: {inputs}\n"))
    stamp.touch()


if __name__ == "__main__":
    main(normal(sys.argv[1]))
