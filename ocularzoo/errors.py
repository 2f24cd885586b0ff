"""Errors whose message is written for the user; commands print them without a traceback."""


class OcularZooError(Exception):
    """A wrong call, a bad file or a broken installation."""


class InputError(OcularZooError):
    """A photograph, mask or table that cannot be used. A batch records it and goes on."""


class WeightsError(OcularZooError):
    """Weights that are missing, damaged, unsafe or made for another model."""
