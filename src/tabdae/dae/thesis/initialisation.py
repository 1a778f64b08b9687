"""The variances that the weights start from."""

from tabdae.dae.thesis.settings import Settings


def variances(settings: Settings) -> tuple[float, float]:
    """σw² and σb²."""
    return settings.weight_variance or 2.0, settings.bias_variance or 0.0
