"""linker_order.py PROGRAM MAP <FUNCTIONS: prints a linker script that puts those functions side by side."""

import bisect
import re
import subprocess
import sys
from collections import defaultdict
from pathlib import Path

INPUT_SECTION = re.compile(r"^ (\.text\S*)\s+0x(\w+)\s+0x(\w+) \S*?(?:([^/\s]+)\((\S+)\))?$", re.MULTILINE)
FUNCTION = re.compile(r"^([0-9a-f]+) <.*>:\n((?:.+\n)*)", re.MULTILINE)
BRANCH = re.compile(r"\t(?:call|jmp|bl|b)\s+([0-9a-f]+) <(?![^>]*\.cold)[^+>]*>")
# glibc picks among these by processor, so a profile sees only its own machine's.
STRING_FUNCTION = re.compile(r"__([a-z]+)_(?:avx2?|avx512|evex)(?!.*(?:rtm|vzeroupper))")
# A profile misses most functions that have fewer instructions than this.
SHORT = 150


def read_addresses(program):
    addresses = defaultdict(list)
    for line in subprocess.check_output(["nm", "--defined-only", program], text=True).splitlines():
        address, _, name = line.split()
        addresses[name].append(int(address, 16))
    return addresses


def with_other_processors_variants(name, names):
    if not (seen := STRING_FUNCTION.match(name)):
        return [name]
    return [other for other in names if (match := STRING_FUNCTION.match(other)) and match[1] == seen[1]]


def read_code(program):
    listing = subprocess.check_output(["objdump", "-d", "--no-show-raw-insn", program], text=True)
    return {int(address, 16): body for address, body in FUNCTION.findall(listing)}


def add_with_short_callees(address, code, chosen):
    if address in chosen or address not in code:
        return
    chosen[address] = None
    for callee in (int(target, 16) for target in BRANCH.findall(code[address])):
        if code.get(callee, "").count("\n") < SHORT:
            add_with_short_callees(callee, code, chosen)


def read_sections(link_map):
    """Each section's address and how a linker script names it. libc has one section for a whole file."""
    sections = []
    for name, address, size, archive, member in INPUT_SECTION.findall(Path(link_map).read_text()):
        if int(address, 16) and int(size, 16):
            file = "" if "._Z" in name or not archive else f"{archive}:{member}"
            sections.append((int(address, 16), f"*{file}({name})"))
    return sorted(sections)


def main(program, link_map):
    addresses, code, chosen = read_addresses(program), read_code(program), {}
    for seen in sys.stdin.read().split():
        for name in with_other_processors_variants(seen, addresses):
            for address in addresses[name]:
                add_with_short_callees(address, code, chosen)
    sections = read_sections(link_map)
    holders = (sections[bisect.bisect(sections, address, key=lambda s: s[0]) - 1][1] for address in chosen)
    patterns = [pattern for pattern in dict.fromkeys(holders) if pattern != "*(.text)"]  # That is every file's.
    print("/* Written by scripts/order-functions. It changes where functions lie, and nothing else. */")
    print("SECTIONS { .text.start : {", *patterns, "} } INSERT BEFORE .text;", sep="\n")


if __name__ == "__main__":
    main(*sys.argv[1:])
