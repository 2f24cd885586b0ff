"""The training loop, on Accelerate and DeepSpeed."""
