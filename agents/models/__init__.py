"""The PyTorch networks that gradients train. Only `registry` can be imported without PyTorch."""
