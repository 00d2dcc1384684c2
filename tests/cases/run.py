#!/usr/bin/env python3
"""Runs workflow cases against heddle. README.md gives the format of a case."""

from __future__ import annotations

import argparse
import os
import re
import shlex
import signal
import socket
import subprocess
import sys
import tempfile
from dataclasses import dataclass, field
from pathlib import Path

SECTION = re.compile(r"^-- (.+) --\n", re.MULTILINE)
WORKFLOW = ".github/workflows/main.yml"
HEADERS = ("why", "source", "base", "pipeline", "event", "args", "command")
EXPECTATIONS = ("result", "order", "log-has", "log-lacks")
HOST_LABELS = ("ubuntu-latest", "ubuntu-24.04", "ubuntu-22.04", "self-hosted")
ON_THE_HOST = " ".join(f"-P {label}=-self-hosted" for label in HOST_LABELS)
EXIT_CODES = {"success": 0, "failure": 1, "invalid": 2, "incomplete": 3}
RIG_VARIABLES = ("SLURM_CONF", "CONTAINERS_CONF", "CONTAINERS_STORAGE_CONF")
TIME_LIMIT_S = 45


@dataclass
class Case:
    header: dict[str, list[str]] = field(default_factory=dict)
    files: dict[str, str] = field(default_factory=dict)

    @staticmethod
    def read(path: Path, pipelines: Path) -> Case:
        head, *parts = SECTION.split(path.read_bytes().decode())
        case = Case(files=dict(zip(parts[::2], parts[1::2])))
        for line in filter(str.strip, head.splitlines()):
            key, _, value = line.partition(":")
            if key not in HEADERS + EXPECTATIONS:
                sys.exit(f"{path}: unknown header {key!r}; tests/cases/README.md lists them")
            case.header.setdefault(key, []).append(value.strip())
        if "base" in case.header:
            case.files = Case.read(path.parent / case.value("base"), pipelines).files | case.files
        if "pipeline" in case.header:
            case.files[WORKFLOW] = (pipelines / case.value("pipeline")).read_text()
        return case

    def value(self, key: str, default: str = "") -> str:
        return self.header.get(key, [default])[0]


def make_environment(scratch: Path) -> dict[str, str]:
    """Keeps the case away from this machine's settings, GPUs, locks and engine, and from GitHub."""
    (scratch / "home").mkdir()
    (scratch / "home/.gitconfig").write_text(
        "[user]\nname = Example\nemail = dev@example.com\n"
        '[protocol "file"]\nallow = always\n'
        f'[url "{scratch}/remotes/"]\ninsteadOf = https://github.com/\n'
    )
    return {name: os.environ[name] for name in RIG_VARIABLES if name in os.environ} | {
        "PATH": f"{scratch}/bin:{os.environ['PATH']}",
        "HOME": f"{scratch}/home",
        "LANG": "C.UTF-8",
        "HEDDLE_LOCK_DIR": f"{scratch}/locks",
        "HEDDLE_KFD_DIR": f"{scratch}/kfd",
        "HEDDLE_NVML_LIBRARY": f"{scratch}/no-nvml.so",
        "DOCKER_HOST": f"unix://{scratch}/none.sock",
        "GIT_CONFIG_NOSYSTEM": "1",
    }


def make_repository(case: Case, repository: Path, environment: dict[str, str]) -> None:
    repository.mkdir()
    for name, text in case.files.items():
        if name in ("trace", "setup"):
            continue
        path = repository / name  # "../bin/x" and "../home/x" lie beside the repository
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(text.encode())
        if text.startswith("#!"):
            path.chmod(0o755)
    script = (
        "git init -q -b main .\ngit remote add origin https://github.com/example/project.git\n"
        "git add -A\ngit commit -qm first\n" + case.files.get("setup", "")
    )
    subprocess.run(
        ["bash", "-ec", script],
        cwd=repository,
        env=environment,
        check=True,
        stdout=subprocess.DEVNULL,
    )


def arguments(case: Case, where: str, scratch: Path) -> list[str]:
    trace = "--env TRACE={scratch}/trace"
    if "command" in case.header:
        lines = [case.value("command"), trace, "--isolation none"]
    else:
        lines = [f"run {case.value('event', 'push')} -W {WORKFLOW}", trace]
        lines += [*case.header.get("args", []), where]
        if "event.json" in case.files:
            lines.append("-e event.json")
    return [word.replace("{scratch}", str(scratch)) for word in shlex.split(" ".join(lines))]


def mismatches(case: Case, code: int, log: str, trace: list[str]) -> list[str]:
    found = []
    wanted = EXIT_CODES[case.value("result", "success")]
    if code != wanted:
        found.append(f"exit code {code}, expected {wanted}")
    expected = case.files.get("trace", "").splitlines()
    if case.value("order") == "any":
        trace, expected = sorted(trace), sorted(expected)
    if trace != expected:
        found.append(f"trace {trace}, expected {expected}")
    found += [f"log lacks {text!r}" for text in case.header.get("log-has", []) if text not in log]
    found += [f"log shows {text!r}" for text in case.header.get("log-lacks", []) if text in log]
    return found


def run(case: Case, program: Path, where: str, verbose: bool) -> list[str]:
    """Returns how the run differs from what the case expects."""
    # The steps of a reference pipeline call sudo, package managers and outside addresses.
    if "pipeline" in case.header and [name for _, name in socket.if_nameindex()] != ["lo"]:
        return ["a reference pipeline runs only in a private network: use scripts/isolated.sh"]
    # The folder's name has a space and an accent, on purpose.
    with tempfile.TemporaryDirectory(prefix="heddle cásé ") as folder:
        scratch = Path(folder).resolve()
        repository, trace = scratch / "project", scratch / "trace"
        trace.touch()
        environment = make_environment(scratch)
        make_repository(case, repository, environment)
        with (scratch / "log").open("wb") as sink:
            child = subprocess.Popen(
                [str(program), *arguments(case, where, scratch)],
                cwd=repository,
                env=environment,
                stdin=subprocess.DEVNULL,
                stdout=sink,
                stderr=sink,
                start_new_session=True,
            )
            try:
                code = child.wait(TIME_LIMIT_S)
            except subprocess.TimeoutExpired:
                os.killpg(child.pid, signal.SIGKILL)
                child.wait()
                return [f"still running after {TIME_LIMIT_S} s"]
        log = (scratch / "log").read_text(errors="replace")
        if verbose:
            print(log)
        return mismatches(case, code, log, trace.read_text(errors="replace").splitlines())


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", type=Path, help="the heddle to test")
    parser.add_argument("cases", type=Path, nargs="+", help="case files, or folders of them")
    parser.add_argument("--where", default=ON_THE_HOST, help="flags that say where jobs run")
    parser.add_argument(
        "--pipelines",
        type=Path,
        default=Path(__file__).resolve().parents[3] / "shared/pipelines",
        help="the folder with the reference pipelines",
    )
    parser.add_argument("-v", "--verbose", action="store_true", help="print heddle's output")
    options = parser.parse_args()

    paths = [p for c in options.cases for p in (sorted(c.glob("*.case")) if c.is_dir() else [c])]
    failed = 0
    for path in paths:
        case = Case.read(path, options.pipelines)
        if found := run(case, options.program.absolute(), options.where, options.verbose):
            failed += 1
            print(f"FAIL {path.stem}: {'; '.join(found)}", flush=True)
    print(f"{len(paths) - failed} passed, {failed} failed")
    return 1 if failed or not paths else 0


if __name__ == "__main__":
    sys.exit(main())
