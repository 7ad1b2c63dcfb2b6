"""Sounds that are not words."""

import numpy as np

from evals.speakers import spoken
from models.audio import RATE


def _burst(seconds, decay, seed):
    time = np.arange(round(seconds * RATE)) / RATE
    return (np.random.default_rng(seed).normal(0, 0.3, len(time)) * np.exp(-time * decay)).astype(np.float32)


def tap():
    return _burst(0.1, 80, 1)


def hiss():
    return _burst(1.5, 0, 2) / 4


def beep():
    return (0.4 * np.sin(2 * np.pi * 440 * np.arange(RATE) / RATE)).astype(np.float32)


def blurt():
    """A voice with no word in it, as short as a cough."""
    return mumble()[: round(0.35 * RATE)]


def mumble():
    """Speech with its pieces played backwards and out of order."""
    samples = spoken("Perhaps we should arrange another viewing sometime")
    pieces = np.array_split(samples[::-1], 24)
    return np.concatenate([pieces[index] for index in np.random.default_rng(3).permutation(24)])


def room(delay, gain):
    """The impulse response of a speakerphone in a room, after the network's delay."""
    ringing = _burst(0.25, 25, 4)
    ringing /= np.linalg.norm(ringing)
    ringing[0] = 1
    return np.concatenate([np.zeros(round(delay * RATE), np.float32), gain * ringing / 2**0.5])
