"""From a hub name or a folder to a model that is ready to run."""

import functools
import weakref
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

import torch
import transformers

from hmas.harness.agents.kinds.hf.devices import choose_device, choose_dtype, is_out_of_memory, unload
from hmas.harness.agents.kinds.hf.files import files_of
from hmas.harness.agents.kinds.hf.t5 import fuse_activations
from hmas.harness.agents.model import AgentError
from hmas.harness.agents.roster import AgentSpec
from hmas.harness.agents.router import ban
from hmas.harness.errors import HmasError
from hmas.harness.text import shortened

Shape = Literal["classifier", "seq2seq", "causal"]

_CLASSES = {
    "classifier": "AutoModelForSequenceClassification",
    "seq2seq": "AutoModelForSeq2SeqLM",
    "causal": "AutoModelForCausalLM",
}
_USUAL_CONTEXT = 2048


@dataclass(frozen=True)
class Loaded:
    name: str
    model: Any
    tokenizer: Any
    shape: Shape
    context: int
    """The most tokens that it takes."""
    build: str


def load(spec: AgentSpec) -> Loaded:
    """No code that comes with a model is run."""
    _silence()
    # cuDNN's attention makes a plan for each length that is new to it, and so for each token of a reply.
    torch.backends.cuda.enable_cudnn_sdp(False)
    device = choose_device(spec.settings.device)
    try:
        folder, revision = files_of(spec.model, spec.folder, spec.revision)
        config = transformers.AutoConfig.from_pretrained(folder, trust_remote_code=False)
        shape, dtype = _shape_of(config), choose_dtype(spec.settings.dtype, device, config.model_type)
        tokenizer = transformers.AutoTokenizer.from_pretrained(folder, trust_remote_code=False)
        model, report = getattr(transformers, _CLASSES[shape]).from_pretrained(
            folder, dtype=dtype, trust_remote_code=False, output_loading_info=True
        )
        _move(model.eval().requires_grad_(False), device)
    except HmasError:
        raise
    except Exception as error:
        cause = f"it does not fit on {device}" if is_out_of_memory(error) else shortened(str(error), 300)
        raise AgentError(f"{spec.model} cannot be loaded: {cause}", may_be_billed=False) from error
    if report["missing_keys"]:  # They would be filled with noise.
        raise AgentError(f"{spec.model} is neither a classifier nor a language model", may_be_billed=False)
    fuse_activations(model)
    build = f"{spec.model}{revision} {device.type} {str(dtype).removeprefix('torch.')}"
    loaded = Loaded(spec.model, model, tokenizer, shape, _context_of(config, tokenizer), build)
    weakref.finalize(loaded, unload, model).atexit = False
    return loaded


@functools.cache
def load_helper(name: str, folder: Path, model_class: str, reader_class: str) -> tuple[Any, Any]:
    """A model that holds no seat, as one that embeds or transcribes, and what prepares its input."""
    if refusal := ban():
        raise AgentError(f"{name}: {refusal}", may_be_billed=False)
    _silence()
    try:
        files, _ = files_of(name, folder)
        reader = getattr(transformers, reader_class).from_pretrained(files, trust_remote_code=False)
        model = getattr(transformers, model_class).from_pretrained(files, dtype=torch.float32, trust_remote_code=False)
        _move(model.eval().requires_grad_(False), choose_device(None))
    except HmasError:
        raise
    except Exception as error:
        raise AgentError(f"{name} cannot be loaded: {shortened(str(error), 300)}", may_be_billed=False) from error
    return model, reader


def _silence() -> None:
    transformers.logging.set_verbosity_error()  # type: ignore[no-untyped-call]
    transformers.logging.disable_progress_bar()  # type: ignore[no-untyped-call]


def _move(model: torch.nn.Module, device: torch.device) -> None:
    try:
        model.to(device)
    except RuntimeError:
        unload(model)  # The part that did fit.
        raise


def _shape_of(config: Any) -> Shape:
    if any(name.endswith("ForSequenceClassification") for name in config.architectures or ()):
        return "classifier"
    return "seq2seq" if config.is_encoder_decoder else "causal"


def _context_of(config: Any, tokenizer: Any) -> int:
    """T5 has relative positions, and reads well beyond the 512 tokens that its tokenizer names."""
    positions = getattr(config.get_text_config(), "max_position_embeddings", None)
    return min(positions, tokenizer.model_max_length) if positions else _USUAL_CONTEXT
