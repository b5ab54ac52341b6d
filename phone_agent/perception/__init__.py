"""Answers "what is on this screen". It never touches the phone, and holds no policy.

Start at `view.ScreenView`. Under it:

    geometry   dp, and where the bars end        ocr        the lines of text
    wording    comparing text that OCR read      amounts    sums of money
    layout     patches of one colour             controls   the control under a finger
    dialogs    what stands before a dimmed page  icons      a bin and a cross
    thumbnail  a small picture, and text colours frames     what differs between two frames
"""
