"""What a command costs. It is measured from a small process, since a child's peak starts from its parent's."""

import subprocess
import sys

MEASURER = """
import os, subprocess, sys
_, status, usage = os.wait4(subprocess.Popen(sys.argv[1:], stdout=subprocess.DEVNULL).pid, 0)
print(usage.ru_maxrss >> 10)
sys.exit(os.waitstatus_to_exitcode(status) not in (0, 3))
"""


def peak_megabytes(*command):
    return int(subprocess.check_output([sys.executable, "-S", "-c", MEASURER, *command]))
