"""The vision-language models of transformers that EyExIn wraps, behind one interface."""

import math
from pathlib import Path
from typing import Any, ClassVar

import numpy as np
import torch
import transformers
from mmpretrain.registry import MODELS
from torch import Tensor, nn

from ocularzoo.errors import InputError, OcularZooError
from ocularzoo.eyexin.chat_format import ChatFormat
from ocularzoo.zoo.folders import LOCAL_DATA_ONLY, fetch_folder, load_pretrained, loading

Grid = tuple[int, int]


class Host(nn.Module):
    """A frozen model with its processor.

    Args:
        source: `hf://OWNER/REPO[@REVISION]`, or a folder that `save_pretrained` wrote.
        most_tokens: An image never takes more.
    """

    model_type: ClassVar[str]
    model: Any

    def __init__(self, source: str, most_tokens: int, dtype: torch.dtype = torch.float32) -> None:
        super().__init__()
        self.source, self.most_tokens = source, most_tokens
        folder = fetch_folder(source)
        with loading(folder):
            self.model = self._load(folder, dtype).requires_grad_(False)
            self.processor = transformers.AutoProcessor.from_pretrained(folder, **LOCAL_DATA_ONLY)
            self.chat = ChatFormat(self.processor)
        self.image_id: int = self.model.config.image_token_id
        self.width: int = self.language.config.hidden_size

    def _load(self, folder: Path, dtype: torch.dtype) -> nn.Module:
        config = transformers.AutoConfig.from_pretrained(folder, **LOCAL_DATA_ONLY)
        if config.model_type != self.model_type:
            raise ValueError(f"it is a {config.model_type}, and not a {self.model_type}")
        return load_pretrained(transformers.AutoModelForImageTextToText, folder, dtype)

    @property
    def language(self) -> Any:
        """The decoder, without the vocabulary head."""
        return self.model.get_decoder()

    def prepare(self, rgb: np.ndarray) -> tuple[Tensor, Grid]:
        """The whole picture as the general stream takes it, and its tokens' rows and columns."""
        raise NotImplementedError

    def features(self, pixels: Tensor, grid: Grid) -> Tensor:
        """NxD, row by row."""
        raise NotImplementedError

    def image_ids(self, count: int) -> list[int]:
        """What stands for an image of this many tokens."""
        return [self.image_id] * count

    def positions(self, ids: Tensor, grid: Grid | None) -> Tensor:
        """Of one sequence, along the last axis."""
        return torch.arange(len(ids))


@MODELS.register_module()
class Qwen25VLHost(Host):
    """Qwen2.5-VL. An image keeps its shape, and is shrunk to at most `max_pixels`."""

    model_type = "qwen2_5_vl"

    def __init__(
        self, source: str, most_tokens: int, max_pixels: int = 784**2, **options: Any
    ) -> None:
        super().__init__(source, most_tokens, **options)
        images = self.processor.image_processor
        self._merge, token_px = images.merge_size, images.merge_size * images.patch_size
        self.most_tokens = min(most_tokens, max_pixels // token_px**2)
        most = self.most_tokens * token_px**2
        self._size = {"shortest_edge": min(images.size.shortest_edge, most), "longest_edge": most}

    def prepare(self, rgb: np.ndarray) -> tuple[Tensor, Grid]:
        too_narrow = InputError(f"at {rgb.shape[1]} x {rgb.shape[0]} the image is too narrow")
        try:
            prepared = _process(self.processor, rgb, size=self._size)
        except ValueError:
            raise too_narrow from None
        rows, columns = (prepared["image_grid_thw"][0, 1:] // self._merge).tolist()
        if rows * columns > self.most_tokens:
            raise too_narrow
        return prepared["pixel_values"], (rows, columns)

    def features(self, pixels: Tensor, grid: Grid) -> Tensor:
        patches = self._patch_grid(grid).to(pixels.device)
        return self.model.model.get_image_features(pixels, patches).pooler_output[0]

    def positions(self, ids: Tensor, grid: Grid | None) -> Tensor:
        """3xL: time, row and column."""
        is_image = (ids == self.image_id).int()
        patches = grid and self._patch_grid(grid)
        return self.model.model.get_rope_index(ids[None], is_image[None], patches)[0][:, 0]

    def _patch_grid(self, grid: Grid) -> Tensor:
        return torch.tensor([[1, *(side * self._merge for side in grid)]], device="cpu")


@MODELS.register_module()
class SmolVLMHost(Host):
    """SmolVLM, on one square tile of `size` pixels; by default, of the size that it learnt."""

    model_type = "idefics3"

    def __init__(
        self, source: str, most_tokens: int, size: int | None = None, **options: Any
    ) -> None:
        super().__init__(source, most_tokens, **options)
        config = self.model.config
        token_px = config.vision_config.patch_size * config.scale_factor
        self._side_px = size or config.vision_config.image_size
        self._grid = (self._side_px // token_px,) * 2
        self.most_tokens = math.prod(self._grid)
        if self._side_px % token_px or not 0 < self.most_tokens <= most_tokens:
            raise OcularZooError(
                f"size is {self._side_px}; give a multiple of {token_px}, whose tokens take at "
                "most half of max_tokens"
            )

    def prepare(self, rgb: np.ndarray) -> tuple[Tensor, Grid]:
        size = {"longest_edge": self._side_px}
        prepared = _process(
            self.processor, rgb, size=size, max_image_size=size, do_image_splitting=False
        )
        return prepared["pixel_values"], self._grid

    def features(self, pixels: Tensor, grid: Grid) -> Tensor:
        return self.model.model.get_image_features(pixels).pooler_output[0]

    def image_ids(self, count: int) -> list[int]:
        marks = (self.processor.fake_image_token, self.processor.global_image_tag)
        fence, whole = (self.chat.special_ids[mark] for mark in marks)
        return [fence, whole, *super().image_ids(count), fence]


def _process(processor: Any, rgb: np.ndarray, **options: Any) -> Any:
    return processor.image_processor(
        [np.require(rgb, requirements=["C", "W"])],
        input_data_format="channels_last",
        return_tensors="pt",
        **options,
    )
