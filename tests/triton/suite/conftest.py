"""A suite as its author wrote it for a GPU. test_driver.py runs it under --rocke-triton."""

import torch

assert torch.cuda.is_available(), "the device must be there before a conftest.py is imported"
