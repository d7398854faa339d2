"""The same arithmetic as T5's own, in less time."""

import functools
from typing import Any

import torch
from transformers.activations import NewGELUActivation


def fuse_activations(model: torch.nn.Module) -> None:
    """transformers writes this one out, as eight passes over memory."""
    fused = functools.partial(torch.nn.functional.gelu, approximate="tanh")
    for module in model.modules():
        if type(module) is NewGELUActivation:
            module.forward = fused  # type: ignore[method-assign]


def first_logits(model: Any, input_ids: torch.Tensor, attention_mask: torch.Tensor) -> Any:
    """Of the reply's first token, for each input."""
    encoded = model.encoder(input_ids=input_ids, attention_mask=attention_mask).last_hidden_state
    start = torch.full((len(input_ids),), model.generation_config.decoder_start_token_id, device=model.device)
    state = model.decoder.embed_tokens(start)
    for block in model.decoder.block:
        own, cross, feed_forward = block.layer
        # A lone token attends wholly to itself.
        state = state + own.SelfAttention.o(own.SelfAttention.v(own.layer_norm(state)))
        state = state + _attended(cross.EncDecAttention, cross.layer_norm(state), encoded, attention_mask)
        state = feed_forward(state).to(encoded.dtype)
    scale = model.config.d_model**-0.5 if model.config.scale_decoder_outputs else 1
    return model.lm_head(model.decoder.final_layer_norm(state) * scale)


def _attended(attention: Any, state: torch.Tensor, encoded: torch.Tensor, mask: torch.Tensor) -> Any:
    """Projecting the one query, and not each token to a key and a value, saves a seventh of all the work."""
    heads, width = attention.n_heads, attention.key_value_proj_dim
    keys, values = (layer.weight.view(heads, width, -1) for layer in (attention.k, attention.v))
    query = torch.einsum("bhw,hwd->bhd", attention.q(state).view(-1, heads, width), keys)
    scores = (query @ encoded.transpose(1, 2)).masked_fill(mask[:, None] == 0, -torch.inf)
    mixed = scores.float().softmax(-1).to(encoded.dtype) @ encoded
    return attention.o(torch.einsum("bhd,hwd->bhw", mixed, values).flatten(1))
