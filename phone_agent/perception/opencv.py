"""OpenCV, with its own threads turned off. Everything imports it from here.

Turning them off while another thread is inside OpenCV kills the process, by a division by zero.
Python runs this module once, and holds up every other importer until it has.
"""

import cv2

__all__ = ["cv2"]

cv2.setNumThreads(0)
