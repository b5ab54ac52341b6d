"""Runs phone-agent as if on another date: python scripts/on_date.py 2027-01-03T09:00 ARGUMENT...

A replay counts "tomorrow" from the computer's date, so that must be the simulated phone's too.
"""

import sys
from datetime import datetime

import time_machine

from phone_agent.cli import main

if __name__ == "__main__":
    try:
        moment = datetime.fromisoformat(sys.argv.pop(1))
    except (IndexError, ValueError):
        sys.exit(__doc__)
    time_machine.travel(moment.timestamp()).start()
    main()
