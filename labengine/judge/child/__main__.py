"""The fork server. It loads boto3 once, so that each answer's process starts in milliseconds."""

import gc
import os
import signal
import socket
import sys
import traceback
from contextlib import suppress

import boto3
import psutil

from labengine.confine import sandbox
from labengine.judge.child.answer import serve


def main(requests: socket.socket) -> None:
    for service in ("sqs", "sns", "s3"):
        boto3.client(service, "us-east-1", aws_access_key_id="-", aws_secret_access_key="-")
    sandbox.prepare()
    gc.freeze()
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)
    while descriptors := socket.recv_fds(requests, 1, 3)[1]:
        pid = os.fork()
        if pid == 0:
            try:
                requests.close()
                os.setsid()
                signal.signal(signal.SIGCHLD, signal.SIG_DFL)
                serve(*descriptors)
            except Exception:
                traceback.print_exc()
            finally:
                os._exit(1)
        for descriptor in descriptors:
            os.close(descriptor)
        requests.sendall(pid.to_bytes(4))


try:
    main(socket.socket(fileno=int(sys.argv[1])))
finally:
    for child in psutil.Process().children(recursive=True):
        with suppress(psutil.Error):
            child.kill()
