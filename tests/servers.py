"""A real Chroma server on loopback, for tests and benchmarks."""

import socket
import subprocess
import sys
import time
from pathlib import Path

import chromadb

from langchain_slowave import Slowave

HOST = "127.0.0.1"


def http_client(port, database="default_database"):
    settings = chromadb.Settings(anonymized_telemetry=False)
    return chromadb.HttpClient(HOST, port, settings=settings, database=database)


def open_at(place, **options):
    """An engine on `{"path": ...}` or on `{"port": ..., "database": ...}`."""
    if "path" in place:
        return Slowave(place["path"], **options)
    return Slowave(client=http_client(**place), **options)


class ChromaServer:
    def __init__(self, folder):
        self.folder = folder
        with socket.socket() as probe:
            probe.bind((HOST, 0))
            self.port = probe.getsockname()[1]

    def start(self):
        chroma = Path(sys.executable).with_name("chroma")
        self.process = subprocess.Popen(
            [chroma, "run", "--path", self.folder, "--host", HOST, "--port", str(self.port)],
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
        )
        for _ in range(600):
            try:
                socket.create_connection((HOST, self.port), timeout=1).close()
            except OSError:
                time.sleep(0.1)
            else:
                return self
        self.kill()
        raise RuntimeError("The Chroma server did not start")

    def kill(self):
        self.process.kill()
        self.process.wait()

    def new_database(self, number):
        settings = chromadb.Settings(
            chroma_api_impl="chromadb.api.fastapi.FastAPI",
            chroma_server_host=HOST,
            chroma_server_http_port=self.port,
            anonymized_telemetry=False,
        )
        name = f"database{number}"
        chromadb.AdminClient(settings).create_database(name)
        return name

    __enter__ = start

    def __exit__(self, *_):
        self.kill()
