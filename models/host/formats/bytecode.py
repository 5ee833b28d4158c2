"""Which Python compiled a function that cloudpickle or dill saved. Neither says, and another one would crash on it."""

from __future__ import annotations

from typing import Any

BY_RESUME = {149: "3.13", 128: "3.14"}  # the operation that starts every function, or follows those that make cells
# How many empty slots follow an operation in 3.11, where 3.12 differs.
CACHES_IN_3_11 = {25: 4, 93: 0, 106: 4, 107: 2, 116: 5, 123: 0, 171: 4}
ONLY_3_12 = {3, 26, 27, 121, 143}
ONLY_3_8 = {53, 81, 88, 149, 150, 151, 152, 153, 158}
ONLY_3_9 = {48, 49, 74, 82, 117, 118, 121, 162, 164, 165}


def pythons_for(fields: tuple[Any, ...]) -> set[str]:
    """`fields` are the arguments that rebuild a code object."""
    if not isinstance(fields[0], int):  # dill puts an older line table first
        fields = fields[1:]
    if not isinstance(fields[5], int):
        return {"3.7"}
    code = fields[6]
    steps = list(zip(code[::2], code[1::2]))
    operations = [operation for operation, _ in steps]
    if len(fields) == 16:
        if sum(fields[13][::2]) == len(code):  # from 3.10 the line table covers the last line too
            return {"3.10"}
        if ONLY_3_8 & set(operations) or any(op == 107 and argument > 5 for op, argument in steps):
            return {"3.8"}
        return {"3.9"} if ONLY_3_9 & set(operations) else {"3.8", "3.9"}
    start = next((op for op, argument in steps if op in (151, *BY_RESUME) and argument == 0), None)
    if start != 151:
        return {BY_RESUME.get(start or 0, "3.15")}
    for at, operation in enumerate(operations):
        if operation in CACHES_IN_3_11:
            caches = next(count for count, op in enumerate([*operations[at + 1 : at + 12], 1]) if op)
            return {"3.11" if caches == CACHES_IN_3_11[operation] else "3.12"}
    return {"3.12"} if ONLY_3_12 & set(operations) else {"3.11", "3.12"}
