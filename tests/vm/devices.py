"""The guest's video devices, and the independent programs that read them."""

import re

import cv2
import numpy

from vm.guest import wait_until

FIRST_LOOPBACK = 10

# Still squares of eight colours, which differ along both axes. The turned hue and the lowered
# contrast and saturation give each channel its own levels, away from 0 and 255.
PICTURE = "test_pattern=4,osd_text_mode=2,contrast=100,saturation=100,hue=12"


def load_cameras(guest, count, multi_planar=False, picture=PICTURE):
    """Loads vivid with this many webcams, and returns their paths."""

    def each(value):
        return ",".join([str(value)] * count)

    cameras = [f"/dev/video{number}" for number in range(count)]
    guest.run(
        f"modprobe vivid n_devs={count} node_types={each(1)} num_inputs={each(1)}"
        f" input_types={each(0)} multiplanar={each(2 if multi_planar else 1)}\n"
        "udevadm settle\n"
        f"for camera in {' '.join(cameras)}; do v4l2-ctl -d $camera -c {picture}; done"
    )
    return cameras


def load_loopbacks(guest, count, exclusive_caps=True, max_buffers=2):
    """Loads v4l2loopback with this many devices, and returns their paths."""
    numbers = [str(FIRST_LOOPBACK + index) for index in range(count)]
    guest.run(
        f"modprobe v4l2loopback video_nr={','.join(numbers)} max_buffers={max_buffers}"
        f" exclusive_caps={','.join([str(int(exclusive_caps))] * count)}\n"
        "udevadm settle"
    )
    return [f"/dev/video{number}" for number in numbers]


def loopback_version(guest):
    """Empty for 0.12, which does not tell."""
    text = guest.run("cat /sys/module/v4l2loopback/version || true")
    return tuple(map(int, re.findall(r"\d+", text)))


def unload_drivers(guest):
    """The modules that they depend on stay, which spares the next test loading them."""
    guest.run(
        "for module in vivid v4l2loopback; do\n"
        "    while [[ -d /sys/module/$module ]] && ! rmmod $module; do sleep 0.1; done\n"
        "done"
    )


def take_file(guest, name):
    path = guest.share / name
    data = numpy.fromfile(path, numpy.uint8)
    path.unlink()
    return data


def camera_stride(guest, camera):
    """The bytes from one row to the next, in the format that the driver has now."""
    report = guest.run(f"v4l2-ctl -d {camera} --get-fmt-video")
    return int(re.search(r"Bytes per Line\s*: (\d+)", report).group(1))


def capture(guest, camera, fourcc, size):
    """One frame of a packed format, taken by v4l2-ctl with tight rows: rows, columns, bytes."""
    width, height = size
    guest.run(
        f"v4l2-ctl -d {camera} --stream-mmap --stream-count=1 --stream-to=reference"
        f" --set-fmt-video=pixelformat={fourcc},width={width},height={height},bytesperline=0"
    )
    return take_file(guest, "reference").reshape(height, width, -1)


def assert_frames(frames, expected, tolerance=0, where=...):
    assert expected.std() > 10, "a flat reference proves nothing"
    for frame in frames:
        difference = cv2.absdiff(frame.reshape(expected.shape), expected)
        assert difference[where].max() <= tolerance


def is_filler(frame):
    """Whether a packed frame has the backdrop of the daemon's "no signal", as RGB or as luma."""
    return numpy.isin(frame, (40, 50)).mean() > 0.4


def start_producer(guest, loopback):
    """A program that has written frames of GREY 64x48, and keeps the device.

    They fill the module's two buffers. Until those have been filled, it starts each new reader at
    the first, even if the next producer has cleared that.
    """
    job = guest.start(
        f"exec 3>{loopback}\n"
        f"v4l2-ctl -d {loopback} --set-fmt-video-out=pixelformat=GREY,width=64,height=48\n"
        f"for _ in 1 2; do printf %{64 * 48}s >&3; done; echo written; exec sleep infinity"
    )
    job.wait_until(lambda: job.stdout, f"frames on {loopback}")
    return job


def read_frames(guest, loopbacks, count=2):
    """Maps each device to its fourcc and to frames that v4l2-ctl reads: rows, columns, bytes.

    Waits until the daemon writes more than its filler. The formats must be packed ones.
    """

    def take(index):
        report = (guest.share / f"format-{index}").read_text()
        found = re.search(r"Width/Height *: (\d+)/(\d+)\s+Pixel Format *: '(\w+)", report)
        data = take_file(guest, f"read-{index}")
        if not found or not data.size:
            return None
        frames = data.reshape(count, int(found[2]), int(found[1]), -1)
        return not any(map(is_filler, frames)) and (found[3], frames)

    def attempt():
        script = [
            f": >read-{index}; v4l2-ctl -d {path} --get-fmt-video --stream-mmap"
            f" --stream-count={count} --stream-to=read-{index} >format-{index} &"
            for index, path in enumerate(loopbacks)
        ]
        guest.run("\n".join([*script, "wait"]))
        results = {path: take(index) for index, path in enumerate(loopbacks)}
        return all(results.values()) and results

    return wait_until(attempt, f"frames on {loopbacks}")


def read_loopbacks(guest, loopbacks, size, frames=2):
    """What one ffmpeg, whose start takes an emulated guest seconds, reads from all the devices.

    `loopbacks` maps a path to the ffmpeg pixel format to convert to. The result maps it to the
    pixel format that ffmpeg found, and to the frames, each as rows, columns, bytes.
    """
    width, height = size
    inputs = [f"-f v4l2 -probesize 32 -i {path}" for path in loopbacks]
    outputs = [
        f"-map {index} -frames:v {frames} -fps_mode passthrough -pix_fmt {wanted}"
        f" -sws_flags neighbor+accurate_rnd+full_chroma_int -f rawvideo read-{index}"
        for index, wanted in enumerate(loopbacks.values())
    ]
    log = guest.run(" ".join(["ffmpeg -hide_banner -y", *inputs, *outputs, "2>&1"]))
    streams = re.findall(r"Stream #\d+:0: Video: rawvideo \(.*?\), (\w+).*?, (\d+)x(\d+)", log)
    results = {}
    for index, (path, (found, *found_size)) in enumerate(zip(loopbacks, streams)):
        assert tuple(map(int, found_size)) == size
        results[path] = found, take_file(guest, f"read-{index}").reshape(frames, height, width, -1)
    return results
