"""EXIF blocks, and picture files that hold one."""

import struct
import zlib

import jpegs


def block(orientation, order):
    """Between two other tags, and with another orientation for the thumbnail."""

    def directory(tags, following):
        entries = b"".join(struct.pack(f"{order}HHIH2x", tag, 3, 1, value) for tag, value in tags)
        return struct.pack(f"{order}H", len(tags)) + entries + struct.pack(f"{order}I", following)

    header = (b"II" if order == "<" else b"MM") + struct.pack(f"{order}HI", 42, 8)
    first = directory([(0x100, 3), (0x112, orientation), (0x128, 2)], following=50)
    return header + first + directory([(0x112, 4)], following=0)


def in_jpeg(jpeg, data):
    return jpeg[:2] + jpegs.segment(b"\xff\xe1", b"Exif\0\0" + data) + jpeg[2:]


def in_png(png, data, before=b"IDAT"):
    body, at = b"eXIf" + data, png.index(before) - 4
    chunk = struct.pack(">I", len(data)) + body + struct.pack(">I", zlib.crc32(body))
    return png[:at] + chunk + png[at:]
