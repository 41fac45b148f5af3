"""Prints "passed", "failed" or "skipped", and the name, of each test in a JUnit report."""

import sys
from xml.etree import ElementTree

for case in ElementTree.parse(sys.argv[1]).iter("testcase"):
    if case.find("failure") is not None or case.find("error") is not None:
        outcome = "failed"
    elif case.find("skipped") is not None:
        outcome = "skipped"
    else:
        outcome = "passed"
    print(outcome, case.get("classname"), case.get("name"))
