"""As much of protobuf as the stand-ins for Kubernetes' programs need."""


def field(number, *parts):
    """A protobuf field of text or of a message, which are the only kinds needed here."""
    value = b"".join(part.encode() if isinstance(part, str) else part for part in parts)
    size, length = len(value), b""
    while size >= 0x80:
        size, length = size >> 7, length + bytes([size & 0x7F | 0x80])
    return bytes([number << 3 | 2]) + length + bytes([size]) + value


def values(message):
    """The values of a message that has one repeated field."""
    stream = iter(message)
    for _tag in stream:
        size = shift = 0
        for byte in stream:
            size, shift = size | (byte & 0x7F) << shift, shift + 7
            if byte < 0x80:
                break
        yield bytes(next(stream) for _ in range(size))
