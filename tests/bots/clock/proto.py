"""Just enough of protobuf: a message is a mapping from field numbers to bytes or whole numbers."""

from typing import Any


def varint(number: int) -> bytes:
    return bytes([number]) if number < 0x80 else bytes([number & 0x7F | 0x80]) + varint(number >> 7)


def encode(fields: dict[int, Any]) -> bytes:
    parts = []
    for number, value in fields.items():
        if isinstance(value, int):
            parts.append(varint(number << 3) + varint(value))
        else:
            data = encode(value) if isinstance(value, dict) else value
            parts.append(varint(number << 3 | 2) + varint(len(data)) + data)
    return b"".join(parts)


def decode(data: bytes) -> dict[int, Any]:
    place, fields = 0, {}

    def number() -> int:
        nonlocal place
        place += 1
        byte = data[place - 1]
        return byte if byte < 0x80 else byte & 0x7F | number() << 7

    while place < len(data):
        key, value = number(), number()
        fields[key >> 3] = data[place : place + value] if key & 2 else value
        place += value if key & 2 else 0
    return fields
