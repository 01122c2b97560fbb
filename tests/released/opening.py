"""Opens what a release wrote."""

import tarfile
from contextlib import ExitStack, contextmanager

from langchain_slowave import Slowave
from tests.servers import ChromaServer, http_client

WAYS = ["folder", "server", "export"]


def unpack(archive, folder):
    with tarfile.open(f"{archive}.tar.xz") as files:
        files.extractall(folder, filter="data")
    return folder


@contextmanager
def opened(files, way, folder):
    with ExitStack() as stack:
        if way == "server":
            server = stack.enter_context(ChromaServer(unpack(files / "store", folder)))
            memory = Slowave(client=http_client(server.port))
        elif way == "folder":
            memory = Slowave(unpack(files / "store", folder))
        else:
            memory = Slowave(folder)
            assert memory.import_(files / "export.jsonl").conflicts == []
        yield stack.enter_context(memory)
