"""What a driver may do to the process that it is in. This imports little, so that a child starts quickly."""

import os
import time


def crash(on_progress):
    os.write(1, b"driver: out of luck\n")
    os._exit(139)


def hang(on_progress):
    time.sleep(60)
