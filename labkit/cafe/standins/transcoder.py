"""Runs ffmpeg: to film a test video, and to convert a video for phones."""

import os
import signal
import subprocess
import tempfile
import threading

import imageio_ffmpeg

from labkit.cafe.exchange import Handler, Request, Response
from labkit.cafe.standins import Settings

FILM = "-f lavfi -i testsrc2=size=1280x720:rate=25:duration=2 -preset ultrafast -qp 12"
FOR_PHONES = "-vf scale=-2:480 -preset fast"
AS_MP4 = "-c:v libx264 -pix_fmt yuv420p -movflags frag_keyframe+empty_moov -f mp4 pipe:1"


def transcoder(settings: Settings) -> Handler:
    doomed = threading.Event()

    def ffmpeg(*arguments: str) -> Response:
        command = [imageio_ffmpeg.get_ffmpeg_exe(), "-v", "error", *arguments, *AS_MP4.split()]
        with subprocess.Popen(command, stdout=subprocess.PIPE) as running:
            assert running.stdout
            video = running.stdout.read(1)
            if doomed.is_set():
                os.killpg(0, signal.SIGKILL)  # this server's own group, ffmpeg included
            video += running.stdout.read()
        return (422, "ffmpeg could not read the video") if running.returncode else (200, video)

    def handle(request: Request) -> Response:
        match request.path:
            case "/film":
                return ffmpeg(*FILM.split())
            case "/transcode":
                with tempfile.NamedTemporaryFile(dir=".") as source:
                    source.write(request.body)
                    source.flush()
                    return ffmpeg("-f", "mov", "-i", source.name, *FOR_PHONES.split())
            case "/doom":
                doomed.set()
                return 200, "the power will fail during the next video"
        return 404, "no such page"

    return handle
