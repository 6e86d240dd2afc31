"""The notebook's end of the transcoder."""

from labkit.cafe.site import Cafe


class Transcoder:
    """A server that runs ffmpeg."""

    def __init__(self, cafe: Cafe) -> None:
        self._program = cafe.start("transcoder")

    def film(self) -> bytes:
        """Two seconds of a moving test pattern, as a 720p MP4."""
        return self._ask("/film")

    def transcode(self, video: bytes) -> bytes:
        """The same video at 480p. Raises ConnectionError if the server is dead or dies."""
        return self._ask("/transcode", video)

    def crash_during_next_video(self) -> None:
        """The server and its ffmpeg are killed as soon as ffmpeg starts to write."""
        self._ask("/doom")

    def restart(self) -> None:
        self._program.start()

    def _ask(self, path: str, body: bytes = b"") -> bytes:
        reply = self._program.send(path, body)
        if reply.status is None:
            raise ConnectionError("the transcoder died")
        if not reply.ok:
            raise ValueError(reply.text)
        return reply.body
