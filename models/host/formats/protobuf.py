"""Just enough of Protocol Buffers to recognise an ONNX file and read its class labels."""

from __future__ import annotations

from typing import Any, Iterator


def fields(message: Any) -> Iterator[tuple[int, Any]]:
    """Each field's number with its integer or its bytes. Raises IndexError or ValueError on anything else."""
    at = 0
    while at < len(message):
        key, at = _integer(message, at)
        if key & 7 == 0:
            value, at = _integer(message, at)
            yield key >> 3, value
            continue
        if key & 7 not in (1, 2, 5):
            raise ValueError("not a protocol buffer")
        size, at = _integer(message, at) if key & 7 == 2 else (8 if key & 7 == 1 else 4, at)
        if not 0 <= size <= len(message) - at:
            raise IndexError("cut short")
        yield key >> 3, message[at : at + size]
        at += size


def every(message: Any, *numbers: int) -> list[Any]:
    """The values at a path of field numbers."""
    found = [message]
    for wanted in numbers:
        found = [value for inner in found for number, value in fields(inner) if number == wanted]
    return found


def integers(values: list[Any]) -> list[int]:
    """A repeated field, packed or not."""
    numbers = []
    for value in values:
        at = 0
        while not isinstance(value, int) and at < len(value):
            number, at = _integer(value, at)
            numbers.append(number)
        numbers += [value] if isinstance(value, int) else []
    return numbers


def _integer(message: Any, at: int) -> tuple[int, int]:
    value = 0
    for count in range(10):
        byte = message[at + count]
        value |= (byte & 0x7F) << 7 * count
        if byte < 0x80:
            return value - (value >> 63 << 64), at + count + 1
    raise ValueError("not a protocol buffer")
