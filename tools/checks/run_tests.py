"""Runs every GoogleTest program and then pytest, and counts their cases together.

usage: run_tests WORD [PROGRAM | PYTHON_FILE | --ignore=PYTHON_FILE]...
"""

import json
import os
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal
from xml.etree import ElementTree

from tools.lab.server import BUILD, ROOT, SANITIZER_OPTIONS

CORES = len(os.sched_getaffinity(0))
PROGRAM_TIMEOUT_S = 900
# End-to-end tests mostly wait for a client's timers.
PYTEST_PROCESSES = min(3 * CORES, 12)


@dataclass(frozen=True)
class Case:
    name: str
    outcome: Literal["passed", "failed", "skipped"]
    reason: str = ""


def read_case(element: ElementTree.Element) -> Case:
    name = f"{element.get('classname')}.{element.get('name')}"
    if element.find("failure") is not None or element.find("error") is not None:
        return Case(name, "failed")
    if (skipped := element.find("skipped")) is not None:
        return Case(name, "skipped", " ".join(skipped.get("message", "").split()))
    if element.get("status") == "notrun":
        return Case(name, "skipped", "disabled")
    return Case(name, "passed")


def read_report(program: str, report: Path, status: int) -> list[Case]:
    """The cases of a JUnit report. A crash, or a leak found at exit, is one more that failed."""
    if not report.exists():
        return [Case(program, "failed", f"ended with status {status} and no report")]
    cases = [read_case(element) for element in ElementTree.parse(report).iter("testcase")]
    if status != 0 and not any(case.outcome == "failed" for case in cases):
        cases.append(Case(program, "failed", f"ended with status {status}"))
    return cases


def run_googletest(test: dict[str, Any], word: str, report: Path) -> list[Case]:
    """`test` is an entry of meson's list of tests."""
    pattern = "*" if word in test["name"] else f"*{word}*"
    done = subprocess.run(
        ["timeout", "--kill-after=10", str(PROGRAM_TIMEOUT_S), *test["cmd"], "--gtest_brief=1",
         f"--gtest_filter={pattern}", f"--gtest_output=xml:{report}"],
        cwd=test["workdir"] or BUILD, env={**os.environ, **test["env"]}, stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, errors="replace")
    cases = read_report(test["name"], report, done.returncode)
    if any(case.outcome == "failed" for case in cases):
        print(done.stdout, flush=True)
    if cases:
        print(f"{test['name']}: {summary(cases)}", flush=True)
    return cases


def run_googletests(word: str, chosen: list[str], reports: Path) -> list[Case]:
    programs = tuple(name for name in chosen if not name.endswith(".py"))
    tests = [test for test in json.loads((BUILD / "meson-info/intro-tests.json").read_text())
             if not programs or test["cmd"][0].endswith(programs)]
    with ThreadPoolExecutor(CORES) as pool:
        runs = [pool.submit(run_googletest, test, word, reports / f"{index}.xml")
                for index, test in enumerate(tests)]
    return [case for run in runs for case in run.result()]


def run_pytest(word: str, chosen: list[str], report: Path) -> list[Case]:
    none_selected = 5
    files = [name for name in chosen if name.endswith(".py")]
    status = subprocess.call(
        [sys.executable, "-m", "pytest", "-q", f"--numprocesses={PYTEST_PROCESSES}",
         f"--junitxml={report}", "-k", word, *files], cwd=ROOT)
    return [] if status == none_selected else read_report("pytest", report, status)


def forbid_skip(case: Case) -> Case:
    """CI has all that the tests need, but for the outside captures in ../shared."""
    if case.outcome == "skipped" and "../shared" not in case.reason:
        return Case(case.name, "failed", f"skipped in CI: {case.reason}")
    return case


def summary(cases: list[Case]) -> str:
    passed, failed, skipped = (sum(case.outcome == outcome for case in cases)
                               for outcome in ("passed", "failed", "skipped"))
    return f"{passed} passed, {failed} failed" + (f", {skipped} skipped" if skipped else "")


def main(word: str, chosen: list[str]) -> int:
    os.environ.update(SANITIZER_OPTIONS)
    with tempfile.TemporaryDirectory(prefix="leasehold-reports-") as directory:
        reports = Path(directory)
        cases = run_googletests(word, chosen, reports)
        cases += run_pytest(word, chosen, reports / "pytest.xml")
    if os.environ.get("CI"):
        cases = [forbid_skip(case) for case in cases]
    for case in cases:
        if case.outcome != "passed":
            print(f"{case.outcome.upper()} {case.name} {case.reason}")
    if not cases:
        print(f"no test has {word!r} in its name")
    print(summary(cases))
    return int(not cases or any(case.outcome == "failed" for case in cases))


if __name__ == "__main__":
    sys.exit(main(sys.argv[1], sys.argv[2:]))
