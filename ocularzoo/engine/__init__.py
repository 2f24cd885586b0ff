"""The runner, hooks and optimisers, registered in mmengine so that every toolbox sees them."""

from ocularzoo.installation import require_openmmlab

require_openmmlab()

from ocularzoo.engine.amp import CpuAmpOptimWrapper
from ocularzoo.engine.checkpoint_hook import SafeCheckpointHook
from ocularzoo.engine.muon import ConvMuon
from ocularzoo.engine.patient_hooks import CalibratingValLoop, PatienceHook
from ocularzoo.engine.runner import ZooRunner
from ocularzoo.engine.time_limit import TimeLimitHook
from ocularzoo.engine.visualization_hook import MultiLabelVisualizationHook

__all__ = [
    "CalibratingValLoop",
    "ConvMuon",
    "CpuAmpOptimWrapper",
    "MultiLabelVisualizationHook",
    "PatienceHook",
    "SafeCheckpointHook",
    "TimeLimitHook",
    "ZooRunner",
]
