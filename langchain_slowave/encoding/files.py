"""Finds a model's two files: in a folder, in the hub's cache, or else on the hub."""

from pathlib import Path

from ..core.background import in_background
from ..core.errors import UnavailableError

_TOKENIZER = "tokenizer.json"
_GRAPHS = ("onnx/model_quantized.onnx", "model_quantized.onnx", "onnx/model.onnx", "model.onnx")
_HUB_PATIENCE_SECONDS = 15.0


def find_model(model: str, file_name: str | None) -> tuple[Path, Path]:
    """The paths of the ONNX graph and the tokenizer."""
    graphs = (file_name,) if file_name else _GRAPHS
    try:
        folder = Path(model).expanduser()
        if folder.is_dir() or folder.is_absolute() or model.startswith("."):
            return _in_folder(folder, graphs), _in_folder(folder, (_TOKENIZER,))
        return _from_hub(model, graphs), _from_hub(model, (_TOKENIZER,))
    except Exception as error:
        cause = str(error).strip().partition("\n")[0]
        raise UnavailableError(
            f"could not get the embedding model {model} ({type(error).__name__}: {cause}). "
            "Run once with access to the Hugging Face hub, or put the model's "
            f"{_TOKENIZER} and {graphs[0]} in a folder and pass embeddings='that/folder', "
            "or pass any LangChain Embeddings."
        ) from error


def _in_folder(folder: Path, names: tuple[str, ...]) -> Path:
    for name in names:
        if (folder / name).is_file():
            return folder / name
    raise FileNotFoundError(f"{folder} holds no {' or '.join(names)}")


def _from_hub(model: str, names: tuple[str, ...]) -> Path:
    from huggingface_hub import hf_hub_download, try_to_load_from_cache

    for name in names:
        if isinstance(cached := try_to_load_from_cache(model, name), str):
            return Path(cached)
    # The hub's client retries for minutes where packets are dropped, so ask it once, with a
    # deadline, before trusting it with the download.
    try:
        name = in_background(lambda: _first_offered(model, names)).result(_HUB_PATIENCE_SECONDS)
    except TimeoutError:
        raise TimeoutError(f"no answer within {_HUB_PATIENCE_SECONDS:.0f} seconds") from None
    return Path(hf_hub_download(model, name))


def _first_offered(model: str, names: tuple[str, ...]) -> str:
    from huggingface_hub import get_hf_file_metadata, hf_hub_url
    from huggingface_hub.errors import HfHubHTTPError

    try:
        get_hf_file_metadata(hf_hub_url(model, names[0]), timeout=_HUB_PATIENCE_SECONDS)
    except HfHubHTTPError:
        if not names[1:]:
            raise
        return _first_offered(model, names[1:])
    return names[0]
