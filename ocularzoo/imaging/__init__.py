"""Photographs, masks and tables, and the preprocessing that training and prediction share."""

from ocularzoo.installation import require_opencv

require_opencv()
