"""Masks whose measurements are known in closed form."""

import numpy as np


def coordinates(size, centre=None):
    """Each pixel as a complex number, from the centre."""
    centre = complex(size / 2 - 0.3, size / 2 + 0.2) if centre is None else centre
    y, x = np.ogrid[:size, :size]
    return (x + 1j * y - centre).astype(np.complex64)


def bar(z, degrees, width, start, end):
    """A straight vessel with flat ends, between two distances from the centre."""
    turned = z * np.complex64(np.exp(-1j * np.radians(degrees)))
    return (np.abs(turned.imag) < width / 2) & (turned.real > start) & (turned.real < end)


def arc(z, degrees, width, radius, span_degrees, *, round_ends=True):
    turned = z * np.complex64(np.exp(-1j * np.radians(degrees)))
    half = np.radians(span_degrees) / 2
    mask = (np.abs(np.abs(turned) - radius) < width / 2) & (np.abs(np.angle(turned)) < half)
    if round_ends:
        for side in (-1, 1):
            mask |= np.abs(turned - radius * np.exp(1j * side * half)) < width / 2
    return mask


def ellipse(z, width, height):
    return (2 * z.real / width) ** 2 + (2 * z.imag / height) ** 2 < 1


def star(z, degrees, widths, disc_radius):
    """Vessels that run straight out from the disc, evenly spaced."""
    angles = degrees + 360 * np.arange(len(widths)) / len(widths)
    bars = [
        bar(z, angle, width, disc_radius, 5.5 * disc_radius)
        for angle, width in zip(angles, widths, strict=True)
    ]
    return np.any(bars, axis=0)
