"""Writing frames to a GIF or an MP4, one at a time, so that memory does not grow with length."""

import errno
import itertools
import signal
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import imageio_ffmpeg
import numpy as np
from PIL import GifImagePlugin, Image

from comm_envs.core.arrays import Array
from comm_envs.errors import UsageError
from comm_envs.rendering.canvas import palette

_UNCHANGED = 255  # the one index that the palette leaves free: transparent
_KEEP_FRAME = 1  # GIF's disposal method by which the next frame is drawn over this one
_GIF_TRAILER = b";"


def write_video(out: Path, frames: Iterator[Array], fps: int) -> None:
    """Write RGB frames. An existing file is replaced only by a whole video."""
    writers = {".gif": _write_gif, ".mp4": _write_mp4}
    kind = out.suffix.lower()
    if kind not in writers:
        raise UsageError(f"{out} must end in .gif or .mp4")
    if out.is_dir():
        raise UsageError(f"{out} is a folder")
    first = next(frames)
    out.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=out.parent) as scratch:
        partial = Path(scratch).absolute() / f"partial{kind}"
        try:
            writers[kind](partial, first, itertools.chain([first], frames), fps)
        except OSError as error:
            if error.errno and not error.filename:
                error.filename = str(out)
            raise
        partial.replace(out)


def _write_mp4(path: Path, first: Array, frames: Iterator[Array], fps: int) -> None:
    # imageio's writer does not look at how ffmpeg ended, so it takes a cut-off file for whole.
    height, width, _ = first.shape
    command = [
        imageio_ffmpeg.get_ffmpeg_exe(), "-loglevel", "error", "-xerror",
        "-f", "rawvideo", "-pix_fmt", "rgb24", "-s", f"{width}x{height}", "-r", str(fps), "-i", "-",
        "-vf", "pad=ceil(iw/2)*2:ceil(ih/2)*2",  # H.264 needs even sides
        "-vcodec", "libx264", "-pix_fmt", "yuv420p", "-crf", "10", str(path),
    ]  # fmt: skip
    ffmpeg = subprocess.Popen(command, stdin=subprocess.PIPE, stderr=subprocess.PIPE)
    assert ffmpeg.stdin
    try:
        for frame in frames:
            if ffmpeg.poll() is not None:
                break
            with suppress(BrokenPipeError):  # ffmpeg has ended, and says why below
                ffmpeg.stdin.write(frame.tobytes())
    finally:
        complaints = ffmpeg.communicate()[1].decode(errors="replace").splitlines()
    if ffmpeg.returncode < 0:
        raise OSError(errno.EIO, f"ffmpeg was stopped: {signal.strsignal(-ffmpeg.returncode)}")
    if ffmpeg.returncode:
        raise OSError(errno.EIO, f"ffmpeg failed: {''.join(complaints[:1]) or ffmpeg.returncode}")


def _write_gif(path: Path, first: Array, frames: Iterator[Array], fps: int) -> None:
    # Pillow's `save` would hold every frame until the last has come.
    colors = Image.new("P", (1, 1))
    colors.putpalette(palette())

    def indexed(frame: Array) -> Image.Image:
        return Image.fromarray(frame).quantize(palette=colors, dither=Image.Dither.NONE)

    with path.open("wb") as file:
        file.writelines(GifImagePlugin.getheader(indexed(first), info={"loop": 0})[0])
        shown, count = np.full(first.shape[:2], _UNCHANGED, np.uint8), 0
        for data, equals in itertools.groupby(indexed(frame).tobytes() for frame in frames):
            picture = np.frombuffer(data, np.uint8).reshape(shown.shape)
            start, count = count, count + sum(1 for _ in equals)
            # GIF counts in hundredths of a second. Rounding the ends keeps the frame rate true.
            hundredths = round(100 * count / fps) - round(100 * start / fps)
            file.writelines(_gif_frame(picture, picture != shown, 10 * hundredths))
            shown = picture
        file.write(_GIF_TRAILER)


def _gif_frame(picture: Array, changed: Array, milliseconds: int) -> list[bytes]:
    """Only the changed pixels, in the smallest box that holds them."""
    box = Image.fromarray(changed).getbbox()
    assert box
    changes = Image.fromarray(np.where(changed, picture, np.uint8(_UNCHANGED))).crop(box)
    return GifImagePlugin.getdata(
        changes, box[:2], duration=milliseconds, transparency=_UNCHANGED, disposal=_KEEP_FRAME
    )
