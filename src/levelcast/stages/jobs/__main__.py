"""`python -m levelcast.stages.jobs RULE ORDER THREADS GPUS`, which is the command of every rule."""

import sys

from levelcast.stages.jobs.runner import main

main(*sys.argv[1:])
