"""The baseline that sees no picture: boosted trees on both eyes' biomarkers."""

from typing import Any

import torch
from mmpretrain.registry import MODELS
from torch import Tensor, nn

from ocularzoo.models.classifiers.two_eye import TwoEyeClassifier

_MISSING = -10.0  # below any standardised value


@MODELS.register_module()
class BiomarkerTrees(TwoEyeClassifier):
    """scikit-learn grows the trees before the first step. They are kept as tensors, not pickled."""

    feature: Tensor
    threshold: Tensor
    child: Tensor
    value: Tensor

    def __init__(
        self, trees: int = 150, depth: int = 3, learning_rate: float = 0.03, **options: Any
    ) -> None:
        super().__init__(**options)
        self.trees, self.depth, self.learning_rate = trees, depth, learning_rate
        nodes = self.num_classes * trees * 2 ** (depth + 1)
        self.register_buffer("feature", torch.zeros(nodes, dtype=torch.long))
        self.register_buffer("child", torch.zeros(2 * nodes, dtype=torch.long))
        self.register_buffer("threshold", torch.zeros(nodes))
        self.register_buffer("value", torch.zeros(nodes))
        self.bias = nn.Parameter(torch.zeros(self.num_classes))

    def fit_statistics(self, labels: Tensor, biomarkers: Tensor, present: Tensor) -> None:
        from sklearn.ensemble import GradientBoostingClassifier

        super().fit_statistics(labels, biomarkers, present)
        rows = _rows(self.standardised(biomarkers), present).cpu()
        rows = torch.cat([rows, rows.roll(rows.shape[1] // 2, 1)])  # with the eyes swapped
        for index, truth in enumerate(labels[:, 2].repeat(2, 1).T.cpu()):
            if len(truth.unique()) < 2:
                continue  # nothing to tell apart; the calibration learns the rate
            weights = torch.where(truth == 1, self.positive_weight[1, index].item(), 1)
            forest = GradientBoostingClassifier(
                n_estimators=self.trees,
                max_depth=self.depth,
                learning_rate=self.learning_rate,
                subsample=0.5,
                max_features="sqrt",
                init="zero",
                random_state=0,
            ).fit(rows.numpy(), truth.numpy(), weights.numpy())
            for number, (estimator,) in enumerate(forest.estimators_, index * self.trees):
                self._store(estimator.tree_, number * 2 ** (self.depth + 1))

    def _store(self, tree: Any, root: int) -> None:
        nodes = torch.arange(tree.node_count)
        children = torch.tensor([list(tree.children_left), list(tree.children_right)]).T
        # A leaf leads to itself, so every walk can be equally long.
        self.child.view(-1, 2)[root + nodes] = (
            root + children.where(children >= 0, nodes[:, None])
        ).to(self.child)
        for stored, values in (
            (self.feature, tree.feature.clip(0)),
            (self.threshold, tree.threshold),
            (self.value, self.learning_rate * tree.value[:, 0, 0]),
        ):
            stored[root + nodes] = torch.tensor(values).to(stored)

    def encode(self, layers: Tensor, biomarkers: Tensor, present: Tensor) -> Tensor:
        return biomarkers

    def patient_logits(self, features: Tensor, present: Tensor) -> Tensor:
        rows = _rows(features, present)
        roots = torch.arange(0, len(self.value), 2 ** (self.depth + 1), device=rows.device)
        nodes = roots.expand(rows.shape[0], -1)
        for _ in range(self.depth):
            goes_right = rows.gather(1, self.feature[nodes]) > self.threshold[nodes]
            nodes = self.child[2 * nodes + goes_right.long()]
        return self.value[nodes].unflatten(1, (self.num_classes, -1)).sum(2) + self.bias


def _rows(biomarkers: Tensor, present: Tensor) -> Tensor:
    return biomarkers.where(present[..., None], _MISSING).flatten(1)
