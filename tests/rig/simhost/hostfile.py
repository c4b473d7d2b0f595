"""Reads a host file and expands its repeats and includes into a flat list of entries."""

import ast
import json
import operator
import re

FORMAT = 1
PLACEHOLDER = re.compile(r"\$\{([^}:]+)(?::([^}]+))?\}")
OPERATORS = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.FloorDiv: operator.floordiv,
}


class HostError(Exception):
    pass


def load(path, names=None):
    try:
        document = json.loads(path.read_text(encoding="utf-8"))
    except ValueError as error:
        raise HostError(f"{path.name} is not JSON: {error}") from error
    if not isinstance(document, dict) or document.get("format") != FORMAT:
        raise HostError(f'{path.name} does not say "format": {FORMAT}')
    return list(_expand(document.get("entries", []), names or {}, path.parent))


def _expand(entries, names, folder):
    for entry in entries:
        if "for" in entry:
            rows = entry["in"] if "in" in entry else range(*_substitute(entry["range"], names))
            for row in _substitute(rows if isinstance(rows, str) else list(rows), names):
                bound = zip(entry["for"].split(), row if isinstance(row, list) else [row], strict=True)
                body = {key: value for key, value in entry.items() if key not in ("for", "in", "range")}
                yield from _expand([body], names | dict(bound), folder)
            continue
        scope = dict(names)
        for name, value in entry.get("let", {}).items():
            scope[name] = _substitute(value, scope)
        if "include" in entry:
            yield from load(folder / entry["include"], scope)
        elif "entries" in entry:
            yield from _expand(entry["entries"], scope, folder)
        else:
            yield {key: _substitute(value, scope) for key, value in entry.items() if key != "let"}


def _substitute(value, names):
    if not names:
        return value  # So a snapshot, which binds no names, is taken literally.
    if isinstance(value, list):
        return [_substitute(item, names) for item in value]
    if not isinstance(value, str):
        return value
    whole = PLACEHOLDER.fullmatch(value)
    if whole and not whole[2]:
        return _evaluate(whole[1], names)
    return PLACEHOLDER.sub(lambda match: format(_evaluate(match[1], names), match[2] or ""), value)


def _evaluate(expression, names):
    def visit(node):
        match node:
            case ast.Constant(value=int(number)):
                return number
            case ast.Name(id=name) if name in names:
                return names[name]
            case ast.BinOp(left=left, op=op, right=right) if type(op) in OPERATORS:
                return OPERATORS[type(op)](visit(left), visit(right))
        raise HostError(f"cannot evaluate ${{{expression}}}")

    return names[expression] if expression in names else visit(ast.parse(expression, mode="eval").body)
