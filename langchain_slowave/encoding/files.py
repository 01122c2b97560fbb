"""Finds a model's two files: in a folder, in the hub's cache, or else on the hub."""

import errno
from pathlib import Path

from ..core.background import in_background
from ..core.errors import UnavailableError
from .bases import BASES, Base

_TOKENIZER = "tokenizer.json"
_GRAPHS = ("onnx/model_quantized.onnx", "model_quantized.onnx", "onnx/model.onnx", "model.onnx")
_WEIGHTS_ENDINGS = ("_data", ".data")
"""A large graph keeps its weights in a file of its own name with one of these."""
_HUB_PATIENCE_SECONDS = 15.0
_UNWRITABLE = (errno.EACCES, errno.EPERM, errno.EROFS, errno.ENOTDIR, errno.ENOSPC)


def find_model(model: str, file_name: str | None) -> tuple[Path, Path]:
    """The paths of the ONNX graph and the tokenizer."""
    file_name = file_name or (BASES[model].file_name if model in BASES else None)
    graphs = (file_name,) if file_name else _GRAPHS
    try:
        folder = Path(model).expanduser()
        if folder.is_dir() or folder.is_absolute():
            return _in_folder(folder, graphs), _in_folder(folder, (_TOKENIZER,))
        hub = _Hub(model)
        return hub.graph(graphs), hub.cached((_TOKENIZER,)) or hub.download((_TOKENIZER,))
    except Exception as error:
        cause = str(error).strip().partition("\n")[0]
        remedy = "Run once with access to the Hugging Face hub"
        if isinstance(error, OSError) and error.errno in _UNWRITABLE:
            remedy = "Set HF_HOME to a folder that this process may write to"
        raise UnavailableError(
            f"could not get the embedding model {model} ({type(error).__name__}: {cause}). "
            f"{remedy}, or put the model's {_TOKENIZER} and {graphs[0]} in a folder and pass "
            "embeddings='that/folder', or pass any LangChain Embeddings."
        ) from error


def model_on_disk(base: Base, folder: str | None) -> tuple[Path, Path] | None:
    """Its weights and tokenizer, if the hub's cache or that folder holds these very ones."""
    if folder:
        for weights in (Path(folder).expanduser() / name for name in (base.file_name, *_GRAPHS)):
            if weights.is_file() and weights.stat().st_size == base.file_bytes:
                return weights, Path(folder).expanduser() / _TOKENIZER
    found = [_Hub(base.model).cached((name,)) for name in (base.file_name, _TOKENIZER)]
    return (found[0], found[1]) if found[0] and found[1] else None


def _in_folder(folder: Path, names: tuple[str, ...]) -> Path:
    for name in names:
        if (folder / name).is_file():
            return folder / name
    raise FileNotFoundError(f"{folder} holds no {' or '.join(names)}")


class _Hub:
    def __init__(self, model: str) -> None:
        self._model = model
        self._revision = BASES[model].revision if model in BASES else None

    def graph(self, names: tuple[str, ...]) -> Path:
        graph = self.cached(names) or self.download(names)
        if self._model not in BASES:
            name = next(name for name in names if graph.as_posix().endswith(name))
            content = graph.read_bytes()
            for weights in (name + ending for ending in _WEIGHTS_ENDINGS):
                if Path(weights).name.encode() in content and not self.cached((weights,)):
                    self.download((weights,))
        return graph

    def cached(self, names: tuple[str, ...]) -> Path | None:
        from huggingface_hub import try_to_load_from_cache

        found = (try_to_load_from_cache(self._model, n, revision=self._revision) for n in names)
        return next((Path(path) for path in found if isinstance(path, str)), None)

    def download(self, names: tuple[str, ...]) -> Path:
        from huggingface_hub import hf_hub_download

        # The hub's client retries for minutes where packets are dropped, so ask it once, with a
        # deadline, before trusting it with the download.
        try:
            name = in_background(lambda: self._first_offered(names)).result(_HUB_PATIENCE_SECONDS)
        except TimeoutError:
            raise TimeoutError(f"no answer within {_HUB_PATIENCE_SECONDS:.0f} seconds") from None
        return Path(hf_hub_download(self._model, name, revision=self._revision))

    def _first_offered(self, names: tuple[str, ...]) -> str:
        from huggingface_hub import get_hf_file_metadata, hf_hub_url
        from huggingface_hub.errors import HfHubHTTPError

        url = hf_hub_url(self._model, names[0], revision=self._revision)
        try:
            get_hf_file_metadata(url, timeout=_HUB_PATIENCE_SECONDS)
        except HfHubHTTPError as error:
            # Another file gives other vectors, so only a plain "not there" moves on to it.
            if not (names[1:] and error.response.status_code == 404):
                raise
            return self._first_offered(names[1:])
        return names[0]
