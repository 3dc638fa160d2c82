"""camchain in the guest."""

import cv2


def entry(name, source, loopback, output=None, chain="", extra="", method=None):
    """One entry of `cameras`."""
    output_format = f'format = "{output}";' if output else ""
    output_method = f'method = "{method}";' if method else ""
    return f"""
      {{ name = "{name}"; source = {{ {source} }}; chain = ( {chain} );
        loopback = {{ device = "{loopback}"; {output_format} {output_method} }}; {extra}
      }}"""


def camera_config(camera, fourcc, size, loopback, output=None, chain="", source=""):
    """An entry for a camera, at a rate that the emulated guest keeps up with."""
    mode = f'format = "{fourcc}"; width = {size[0]}; height = {size[1]}; fps = 1;'
    name = camera.rpartition("/")[2]
    return entry(name, f'device = "{camera}"; {mode} {source}', loopback, output, chain)


def picture_config(guest, picture, loopback, output, **more):
    """An entry that plays a picture, which costs the guest much less than a camera does."""
    name = loopback.rpartition("/")[2]
    cv2.imwrite(str(guest.share / f"{name}.ppm"), picture)
    return entry(name, f'file = "{name}.ppm"; fps = 2.5;', loopback, output, **more)


def write_config(guest, cameras):
    (guest.share / "draft").write_text(f"cameras = ({','.join(cameras)}\n);\n")
    (guest.share / "draft").replace(guest.share / "camchain.conf")


def wait_for_log(job, text, count=1):
    job.wait_until(lambda: job.stderr.count(text) >= count, f"the log to say {text!r}")


def start_daemon(guest, cameras, sign="capturing"):
    """Runs the daemon with these entries, until each has said `sign`."""
    write_config(guest, cameras)
    job = guest.start("exec camchain run -c camchain.conf")
    wait_for_log(job, sign, len(cameras))
    return job


def reload_daemon(guest, job, cameras):
    write_config(guest, cameras)
    guest.run(f"kill -HUP {job.pid}")
