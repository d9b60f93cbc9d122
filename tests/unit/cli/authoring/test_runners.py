"""The files in reports/ are what each runner said of a few tests of ours: some pass, fail, skip or cannot load."""

import subprocess
from pathlib import Path

import pytest

from proctor_cli.authoring.runners import reporting
from proctor_cli.authoring.scripts import script

REPORTS = Path(__file__).with_name("reports")
JEST = "--ci --json --outputFile=$TEST_REPORTS/jest.json"


def read(reader, text):
    command = ["awk", "-v", "root=/app/", script(f"verifier/{reader}.awk")]
    lines = subprocess.run(command, input=text, capture_output=True, text=True, check=True).stdout.splitlines()
    return {test: status for status, test in (line.split("\t") for line in lines)}


@pytest.mark.parametrize(
    ("reader", "file", "passed", "others"),
    [
        ("jest", "jest.json", ['a.test.js::sum adds "one" {'], "broken failed skipped"),
        ("junit", "vitest.xml", ['a.test.js::sum > adds "one" {'], "broken failed skipped"),
        ("tap", "mocha.tap", ["sum adds"], "failed skipped"),
        ("tap", "tape.tap", ["adds"], "failed skipped"),
        ("tap", "node.tap", ["sum > adds"], "broken failed failed skipped"),
        ("go", "go.jsonl", ["shop::TestAdds/one_two", "shop::TestAdds"], "broken broken failed skipped"),
        ("unittest", "unittest.txt", ["test_a.T.test_adds", "test_a.T.test_c"], "broken failed failed skipped"),
    ],
)
def test_each_runners_report_is_read(reader, file, passed, others):
    found = read(reader, (REPORTS / file).read_text())
    assert [test for test, status in found.items() if status == "passed"] == passed
    assert sorted(status for status in found.values() if status != "passed") == others.split()


def test_what_a_test_printed_into_junit_xml_is_no_test():
    xml = """<testsuite><!-- <testcase name="comment"/> -->
      <testcase name='a/>b' classname="C"><system-out><![CDATA[<testcase name="printed"/><failure/>]]></system-out>
      <flakyFailure/></testcase><testcase
      classname="C" name="x &amp;lt; y"><error message="no"/></testcase><testcase classname="C" name="cut short">"""
    assert read("junit", xml) == {"C::a/>b": "passed", "C::x &lt; y": "failed"}


@pytest.mark.parametrize(("reader", "text"), [("tap", "ok 1 a\n"), ("unittest", "test_a (m.T) ... ok\n")])
def test_output_that_was_cut_short_does_not_count(reader, text):
    assert read(reader, text) == {}
    assert list(read(reader, f"{text}1..1\nRan 1 test in 0s\n").values()) == ["passed"]


@pytest.mark.parametrize(
    ("command", "scripts", "runners", "last_line"),
    [
        ("python3 -m unittest discover -s t", {}, ["unittest"], "python3 -m unittest discover -v -s t"),
        ("cd a && go test -run 'A|B' ./...", {}, ["Go"], "cd a && go test -json -count=1 -run 'A|B' ./..."),
        ("npm i jest; npx jest -c jest.config.js", {}, ["Jest"], f"npm i jest; npx jest {JEST} -c jest.config.js"),
        ("npm test -- a.js", {"test": "eslint . && jest"}, ["Jest"], f"npm test -- {JEST} a.js"),
        ("jest a; jest b", {}, ["Jest"], f"jest {JEST.replace('/', '/1')} a; jest {JEST} b"),
        ("yarn test", {"test": "jest"}, ["Jest"], f"yarn test {JEST}"),
        ("npm test", {"test": "jest && eslint ."}, [], "npm test"),
        ("npm test", {"test": "npm run unit", "unit": "tape t/*.js"}, ["tape"], "npm test"),
        ("npm test", {"test": "npm test"}, [], "npm test"),
        ("mocha -R dot test/", {}, ["Mocha"], "mocha --reporter=tap test/"),
        (".venv/bin/pytest -q", {}, ["pytest"], ".venv/bin/pytest -q"),
        ("./mvnw test", {}, ["JUnit XML"], "./mvnw test"),
        ("make check", {}, [], "make check"),
    ],
)
def test_a_command_is_asked_for_its_report(command, scripts, runners, last_line):
    found = reporting(command, scripts)
    assert (found.runners, found.script.splitlines()[-1]) == (runners, last_line)
